L1C ?= l1c
CFLAGS ?= -std=c99 -O2 -g -Wall -Wextra -pedantic

boiler: main.o heater.o
	$(CC) $(LDFLAGS) -o $@ $^

main.o: heater.h

# One run of the compiler makes both files, and lists the libraries that they depend on.
%.o %.h: %.l1
	$(L1C) build $< --emit obj -o $*.o --header $*.h --dep-file $*.d

-include heater.d

.PHONY: clean
clean:
	$(RM) boiler main.o heater.o heater.h heater.d
