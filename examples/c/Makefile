L1C ?= l1c
CFLAGS ?= -std=c99 -O2 -g -Wall -Wextra -pedantic

boiler: main.o heater.o
	$(CC) $(LDFLAGS) -o $@ $^

main.o: heater.h

# One run of the compiler makes both files.
%.o %.h: %.l1
	$(L1C) build $< --emit obj -o $*.o --header $*.h

.PHONY: clean
clean:
	$(RM) boiler main.o heater.o heater.h
