MEMORY {
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 64K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(on_reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
    .data : { data_start = .; *(.data*) data_end = .; } > ram AT > flash
    .bss : { bss_start = .; *(.bss*) bss_end = .; } > ram
    data_in_flash = LOADADDR(.data);
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
