/* Merges the runtime's many small sections into a few, which every later link reads faster. */
SECTIONS {
    .text 0 : { *(.text .text.*) }
    .rodata 0 : { *(.rodata .rodata.*) }
    .eh_frame 0 : { KEEP(*(.eh_frame)) }
    .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
    .data 0 : { *(.data .data.*) }
    .bss 0 : { *(.bss .bss.*) }
    /DISCARD/ : { *(.comment .llvmbc .llvmcmd) }
}
