/* What all L1 programs share. */
#ifndef L1_API_1
#define L1_API_1

typedef enum l1_status {
    L1_DONE, /**< The input is used up, or every step has run. */
    L1_FULL, /**< An output has less room than the next step may need: drain it and call again. */
    L1_FAULT /**< The core has stopped, and its state's `fault` says why. */
} l1_status;

typedef enum l1_fault_kind {
    L1_FAULT_NONE,
    L1_FAULT_OVERFLOW, /**< An integer result did not fit its type. */
    L1_FAULT_DIVIDE,   /**< An integer was divided by zero. */
    L1_FAULT_SHIFT,    /**< A shift count was outside the type's width. */
    L1_FAULT_INDEX,    /**< An index was outside its array. */
    L1_FAULT_CAST,     /**< `as` could not keep the value. */
    L1_FAULT_ASSERT,   /**< An `assert` did not hold. */
    L1_FAULT_INPUT,    /**< A record's enum field was out of range. */
    L1_FAULT_STATE,    /**< The state was not set up by this build's `init`, or `run` came after `finish`. */
    L1_FAULT_ORDER     /**< A record's `by` field was less than that of the step before. */
} l1_fault_kind;

typedef struct l1_fault {
    uint32_t kind;         /**< An `l1_fault_kind`. */
    uint32_t line, column; /**< Of the operation, in the L1 source. */
    uint32_t site;         /**< Stands for its file, the calls that led to it and an `assert`'s text. */
    uint64_t step;         /**< How many steps were complete. */
} l1_fault;

/** The word for a fault's `kind`, such as "overflow". */
static inline const char *l1_fault_name(uint32_t kind) {
    static const char *const names[] = {
        "none", "overflow", "divide", "shift", "index", "cast", "assert", "input", "state", "order"
    };
    return kind < sizeof names / sizeof *names ? names[kind] : "unknown";
}

#if defined __cplusplus && __cplusplus >= 201103L
#define L1_ASSERT_LAYOUT(holds) static_assert(holds, "the layout differs from that of the L1 object")
#elif defined __STDC_VERSION__ && __STDC_VERSION__ >= 201112L
#define L1_ASSERT_LAYOUT(holds) _Static_assert(holds, "the layout differs from that of the L1 object")
#else
#define L1_ASSERT_LAYOUT(holds) extern char l1_layout_differs[(holds) ? 1 : -1]
#endif

#endif

#if defined __GNUC__ && defined __ELF__
#define L1_LINK_AS(symbol) __asm__(symbol)
#else
#define L1_LINK_AS(symbol)
#endif

/* Private, and defined at the end. */
#ifndef L1_HELPER
#define L1_HELPER static inline
#endif
L1_HELPER char *l1_describe_fault(const uint8_t *sites, const l1_fault *fault, char *buffer, size_t size);
L1_HELPER void l1_save_state(const uint8_t *table, const void *state, void *buffer);
L1_HELPER bool l1_load_state(const uint8_t *table, void *state, const void *bytes, size_t size, char *buffer, size_t room);
