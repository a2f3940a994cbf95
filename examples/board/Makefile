L1C ?= l1c
OPTIMISE ?= -Os
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -ffreestanding -fno-math-errno -ffp-contract=off \
         -std=c99 -Wall -Wextra -Wconversion -pedantic -Werror -g $(OPTIMISE)
QEMU = qemu-system-arm -machine mps2-an386 -display none -monitor none -no-reboot -kernel motor.elf

motor.elf: board.c control.c motor.c motor.h board.h board.ld
	$(CC) $(CFLAGS) -nostdlib -T board.ld $(filter %.c,$^) -lgcc -o $@

motor.c motor.h &: motor.l1
	$(L1C) build $< --emit c $(OPTIMISE) -o motor.c --header motor.h

run: motor.elf
	$(QEMU) -serial stdio

# Try `make clean debug OPTIMISE=-O0`, and then `break motor.l1:16` and `continue`.
debug: motor.elf
	gdb-multiarch -q $< -ex 'target remote | $(QEMU) -serial null -S -gdb stdio' $(GDBFLAGS)

clean:
	$(RM) motor.elf motor.c motor.h

.PHONY: run debug clean
