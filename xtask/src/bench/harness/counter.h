/* What a program under qemu can ask of the plug-in `counter.c`, by system calls that Linux does not have.
 * STOP prints the instructions since COUNT or TRACE, and then an empty line. */
enum {
    COUNT = 0x7000, /* a line for each instruction of each block that ran: its address, and how often */
    TRACE,          /* the same, for each time that a block ran, in order */
    STOP,
};
