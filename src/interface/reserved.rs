//! The names that a header cannot use for a program's own things.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::scalar::Fault;

const KEYWORDS: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof \
    typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// Compilers and the usual headers define these. Macros with parameters, such as `min`, do a member no harm.
const MACROS: &str = "\
    linux unix i386 errno stdin stdout stderr complex imaginary noreturn math_errhandling h_errno h_addr s6_addr \
    st_atime st_ctime st_mtime sa_handler sa_sigaction si_addr si_pid si_status si_uid si_value sched_priority \
    I NULL EOF WEOF BUFSIZ FILENAME_MAX FOPEN_MAX TMP_MAX L_tmpnam SEEK_SET SEEK_CUR SEEK_END EXIT_SUCCESS \
    EXIT_FAILURE RAND_MAX MB_CUR_MAX MB_LEN_MAX CLOCKS_PER_SEC TIME_UTC NDEBUG DEBUG TRUE FALSE NAN INFINITY HUGE_VAL \
    HUGE_VALF M_E M_PI M_PI_2 M_PI_4 M_LN2 M_LN10 M_SQRT2 CHAR_BIT PATH_MAX NAME_MAX LINE_MAX PIPE_BUF \
    BYTE_ORDER BIG_ENDIAN LITTLE_ENDIAN FLT_EPSILON DBL_EPSILON EDOM ERANGE EILSEQ EINVAL EAGAIN EINTR EIO ENOMEM \
    ENOENT EBUSY EPERM EEXIST EPIPE SIGABRT SIGALRM SIGFPE SIGHUP SIGILL SIGINT SIGKILL SIGPIPE SIGSEGV SIGTERM \
    SIG_DFL SIG_ERR SIG_IGN";

const TYPES: &str = "size_t ssize_t ptrdiff_t max_align_t nullptr_t";

/// What every header defines, besides a constant for each kind of fault.
const OURS: &str = "\
    l1_status l1_fault l1_fault_kind l1_fault_name l1_on_fault L1_DONE L1_FULL L1_FAULT L1_FAULT_NONE L1_API_1 \
    L1_ASSERT_LAYOUT L1_LINK_AS L1_HELPER L1_TABLES L1_TABLES_1 L1_FAULT_ORDER l1_layout_differs";

/// The types whose limits are macros, such as `INT_MAX`, without a leading `U`.
const LIMITED: &str = "CHAR SCHAR SHRT INT LONG LLONG SIZE SSIZE PTRDIFF WCHAR WINT SIG_ATOMIC FLT DBL LDBL";

static RESERVED: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let sized = ["", "_least", "_fast"].into_iter().flat_map(|kind| [8, 16, 32, 64].map(|n| format!("int{kind}{n}")));
    let integers: Vec<String> = sized.chain(["intptr".into(), "intmax".into()]).collect();
    let limited = integers.iter().map(|name| name.to_uppercase()).chain(LIMITED.split(' ').map(String::from));

    let listed = [KEYWORDS, MACROS, TYPES, OURS].into_iter().flat_map(str::split_whitespace);
    let mut names: FxHashSet<String> = listed.map(String::from).collect();
    names.extend(integers.iter().flat_map(|name| [format!("{name}_t"), format!("u{name}_t")]));
    for name in limited {
        names.extend(["MIN", "MAX", "WIDTH"].iter().flat_map(|of| [format!("{name}_{of}"), format!("U{name}_{of}")]));
    }
    names.extend(Fault::ALL.map(|fault| format!("L1_FAULT_{}", fault.name().to_uppercase())));
    names
});

pub fn is_reserved(name: &str) -> bool {
    RESERVED.contains(name)
}

/// The C implementation owns all names that begin like these, but spells none with that ending.
pub fn is_implementations(name: &str) -> bool {
    match name.as_bytes() {
        [b'_', b'_', ..] => !name.ends_with("___"),
        [b'_', b'A'..=b'Z', ..] => !name.ends_with('_'),
        _ => false,
    }
}
