/* What this code takes from the implementation, beyond C99. */
#define L1_ASSUME(what, holds) typedef char l1_assumes_##what[(holds) ? 1 : -1]
L1_ASSUME(int_has_32_bits, sizeof(int) == 4);
L1_ASSUME(sizes_have_32_to_64_bits, SIZE_MAX >= UINT32_MAX && sizeof(size_t) <= 8);
L1_ASSUME(conversions_wrap, (int8_t)200 == -56 && (int32_t)UINT32_MAX == -1 && (int64_t)UINT64_MAX == -1);
L1_ASSUME(right_shifts_keep_the_sign, (-8 >> 1) == -4 && (INT64_MIN >> 63) == -1);

/* Define L1_PLAIN_C to do without built-in functions and attributes. */
#if (defined __clang__ || (defined __GNUC__ && __GNUC__ >= 5)) && !defined L1_PLAIN_C
#define L1_HAS_BUILTINS 1
#ifdef __SANITIZE_ADDRESS__
#define L1_INLINE static inline /* gcc takes minutes to lay out the guarded locals of thousands of copies. */
#else
#define L1_INLINE static inline __attribute__((always_inline, artificial))
#endif
#define L1_APART __attribute__((noinline))
#ifdef __OPTIMIZE_SIZE__
#define L1_COLD L1_APART /* In a section of its own, it would take longer jumps to reach. */
#else
#define L1_COLD __attribute__((cold, noinline))
#endif
#define L1_LIKELY(condition) __builtin_expect((condition), 1)
#define L1_UNLIKELY(condition) __builtin_expect((condition), 0)
#define L1_ALIGNED(pointer, size) __builtin_assume_aligned((pointer), (size) < 4 ? (size) : 4)
#define L1_MEMCPY __builtin_memcpy
#define L1_MEMSET __builtin_memset
#else
#define L1_HAS_BUILTINS 0
#define L1_INLINE static inline
#define L1_APART
#define L1_COLD
#define L1_LIKELY(condition) (condition)
#define L1_UNLIKELY(condition) (condition)
#define L1_ALIGNED(pointer, size) (pointer)
#define L1_MEMCPY memcpy
#define L1_MEMSET memset
void *memcpy(void *restrict, const void *restrict, size_t);
void *memset(void *, int, size_t);
#endif

/* An L1 program may test what is always true, or have code behind a check that always fails, and these would say so
   again of its C. */
#if defined __clang__
#pragma clang diagnostic ignored "-Winteger-overflow"
#pragma clang diagnostic ignored "-Wtautological-compare"
#elif defined __GNUC__
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#endif

/* Each fault calls this, for a debugger to stop at. On ELF a host may define its own. */
#if defined __GNUC__ && defined __ELF__
void l1_on_fault(void);
__attribute__((weak)) void l1_on_fault(void) {}
#else
L1_COLD static void l1_on_fault(void) {
    volatile bool stays = true;
    (void)stays;
}
#endif
