"""The names that a function or a global cannot have in C."""

from __future__ import annotations

import re

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_KEYWORDS = """
    auto break case char const continue default do double else enum extern float for goto if inline
    int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while _Alignas _Alignof _Atomic _Bool _Complex _Generic _Imaginary
    _Noreturn _Static_assert _Thread_local _Float16 __bf16
"""
# Each of these also has a form that ends in f, and one that ends in l.
_MATH_FUNCTIONS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs
    fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2
    logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round
    scalbln scalbn sin sinh sqrt tan tanh tgamma trunc
"""
_BINARY_MATH = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"
_MIXED_MATH = """
    frexp ilogb ldexp llrint llround lrint lround modf nan nexttoward remquo scalbln scalbn
"""
# The rest of math.h, stdbool.h, stddef.h, stdlib.h and string.h, which generated code includes.
_INCLUDED = """
    double_t float_t fpclassify isfinite isgreater isgreaterequal isinf isless islessequal
    islessgreater isnan isnormal isunordered math_errhandling signbit FP_ILOGB0 FP_ILOGBNAN
    FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO HUGE_VAL HUGE_VALF HUGE_VALL INFINITY
    MATH_ERREXCEPT MATH_ERRNO NAN bool false true max_align_t ptrdiff_t size_t wchar_t NULL
    _Exit abort abs aligned_alloc at_quick_exit atexit atof atoi atol atoll bsearch calloc div div_t
    exit free getenv labs ldiv ldiv_t llabs lldiv lldiv_t malloc mblen mbstowcs mbtowc qsort
    quick_exit rand realloc srand strtod strtof strtol strtold strtoll strtoul strtoull system
    wcstombs wctomb EXIT_FAILURE EXIT_SUCCESS MB_CUR_MAX RAND_MAX offsetof
    memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy strcspn strerror strlen
    strncat strncmp strncpy strpbrk strrchr strspn strstr strtok strxfrm
"""
_WIDTHS = "(_LEAST|_FAST)?(8|16|32|64)|MAX|PTR"
_STDINT = re.compile(
    rf"u?int({_WIDTHS.lower()})_t|U?INT({_WIDTHS})_MAX|INT({_WIDTHS})_MIN|U?INT(8|16|32|64|MAX)_C"
    r"|(PTRDIFF|SIG_ATOMIC|WCHAR|WINT)_(MIN|MAX)|SIZE_MAX"
)
# These compile as strict C11, but clash in another mode, in a caller's file or at link time.
_RESERVED = """
    main alignas alignof asm constexpr nullptr static_assert thread_local typeof typeof_unqual linux
    unix assert errno complex imaginary noreturn I stdin stdout stderr FILE EOF
    clearerr fclose feof ferror fflush fgetc fgetpos fgets fopen fprintf fputc fputs fread freopen
    fscanf fseek fsetpos ftell fwrite getc getchar gets perror printf putc putchar puts remove
    rename rewind scanf setbuf setvbuf snprintf sprintf sscanf tmpfile tmpnam ungetc vfprintf
    vfscanf vprintf vscanf vsnprintf vsprintf vsscanf isalnum isalpha isblank iscntrl isdigit
    isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper asctime clock ctime
    difftime gmtime localtime mktime strftime time raise signal longjmp setjmp setlocale imaxabs
    imaxdiv cabs carg cexp cimag clog conj cpow cproj creal csqrt alloca bcmp bcopy bzero drand48
    drem exp10 ffs finite gamma index j0 j1 jn y0 y1 yn lrand48 random rindex scalb select setenv
    signgam significand sincos srand48 srandom stpcpy strdup strndup strnlen strsep uint ulong
    ushort M_E M_PI access close link open pipe read sleep sync write
"""
_CPP_KEYWORDS = """
    and and_eq bitand bitor catch char8_t char16_t char32_t class compl concept consteval constinit
    const_cast co_await co_return co_yield decltype delete dynamic_cast explicit export friend
    mutable namespace new noexcept not not_eq operator or or_eq private protected public
    reinterpret_cast requires static_cast std template this throw try typeid typename using virtual
    xor xor_eq
"""
# Without -std=c11, the headers that the source includes declare these too, or the compiler does.
_GNU_NAMES = """
    BIG_ENDIAN BYTE_ORDER FD_CLR FD_ISSET FD_SET FD_SETSIZE FD_ZERO LITTLE_ENDIAN M_1_PI M_2_PI
    M_2_SQRTPI M_LN10 M_LN2 M_LOG10E M_LOG2E M_PI_2 M_PI_4 M_SQRT1_2 M_SQRT2 NFDBITS PDP_ENDIAN
    WCONTINUED WEXITED WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WNOHANG WNOWAIT
    WSTOPPED WSTOPSIG WTERMSIG WUNTRACED a64l arc4random arc4random_buf arc4random_uniform be16toh
    be32toh be64toh blkcnt_t blksize_t caddr_t clearenv clock_t clockid_t daddr_t dev_t drand48_r
    dremf dreml ecvt ecvt_r erand48 erand48_r execl execv execve execvp exp10f exp10l explicit_bzero
    fcvt fcvt_r fd_mask fd_set ffsl ffsll finitef finitel fork fsblkcnt_t fsfilcnt_t fsid_t gammaf
    gammal gcvt getloadavg getsubopt gettext gid_t htobe16 htobe32 htobe64 htole16 htole32 htole64
    id_t initstate initstate_r ino_t isascii isinff isinfl isnanf isnanl j0f j0l j1f j1l jnf jnl
    jrand48 jrand48_r key_t l64a lcong48 lcong48_r le16toh le32toh le64toh lgamma_r lgammaf_r
    lgammal_r locale_t loff_t lrand48_r memccpy mempcpy mkdtemp mkstemp mkstemps mktemp mode_t
    mrand48 mrand48_r nlink_t nrand48 nrand48_r off_t on_exit pid_t posix_memalign pow10 pow10f
    pselect pthread_attr_t pthread_barrier_t pthread_barrierattr_t pthread_cond_t pthread_condattr_t
    pthread_key_t pthread_mutex_t pthread_mutexattr_t pthread_once_t pthread_rwlock_t
    pthread_rwlockattr_t pthread_spinlock_t pthread_t putenv qecvt qecvt_r qfcvt qfcvt_r qgcvt
    quad_t rand_r random_r reallocarray realpath register_t roundeven roundevenf roundevenl rpmatch
    scalbf scalbl seed48 seed48_r setstate setstate_r significandf significandl sigset_t sincosf
    sincosl srand48_r srandom_r ssize_t stpncpy strcasecmp strcasecmp_l strcoll_l strerror_l
    strerror_r strncasecmp strncasecmp_l strsignal strtok_r strtoq strtouq strxfrm_l suseconds_t
    time_t timer_t toascii u_char u_int u_int16_t u_int32_t u_int64_t u_int8_t u_long u_quad_t
    u_short uid_t unsetenv valloc y0f y0l y1f y1l ynf ynl
"""
_C23_NAMES = """
    FP_INT_DOWNWARD FP_INT_TONEAREST FP_INT_TONEARESTFROMZERO FP_INT_TOWARDZERO FP_INT_UPWARD
    FP_LLOGB0 FP_LLOGBNAN daddl ddivl dfmal dmull dsqrtl dsubl fadd faddl fdiv fdivl ffma ffmal fmul
    fmull fsqrt fsqrtl fsub fsubl free_aligned_sized free_sized iscanonical iseqsig issignaling
    issubnormal iszero memalignment memset_explicit nullptr_t strfromd strfromf strfroml unreachable
"""
# As for _MATH_FUNCTIONS, each has two more forms.
_C23_MATH = """
    acospi asinpi atan2pi atanpi canonicalize compoundn cospi exp10m1 exp2m1 fmaximum fmaximum_mag
    fmaximum_mag_num fmaximum_num fminimum fminimum_mag fminimum_mag_num fminimum_num fromfp fromfpx
    llogb log10p1 log2p1 logp1 nextdown nextup pown powr rootn rsqrt sinpi tanpi ufromfp ufromfpx
"""
_C23_WIDTH = re.compile(rf"(U?INT({_WIDTHS})|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_WIDTH")
_NEWLIB_NAMES = """
    FLT_EVAL_METHOD HAVE_INITFINI_ARRAY MAXFLOAT M_3PI_4 M_INVLN2 M_IVLN10 M_LN2HI M_LN2LO M_LOG2_E
    M_SQRT3 M_SQRTPI M_TWOPI atoff cfree fls flsl flsll gamma_r gammaf_r infinity infinityf itoa
    qsort_r reallocf strlcat strlcpy strlwr strnstr strtodf strupr suboptarg timingsafe_bcmp
    timingsafe_memcmp utoa wint_t
"""

_MATH = {name + suffix for name in _MATH_FUNCTIONS.split() for suffix in ("", "f", "l")}
_TAKEN = frozenset((*_KEYWORDS.split(), *_MATH, *_INCLUDED.split()))
_RESERVED_NAMES = {
    *" ".join((_RESERVED, _CPP_KEYWORDS, _GNU_NAMES, _C23_NAMES, _NEWLIB_NAMES)).split(),
    *(name + suffix for name in _C23_MATH.split() for suffix in ("", "f", "l")),
}


def is_taken_in_c(name: str) -> bool:
    """Whether `name` is no identifier, is a keyword, or belongs to a header that EmitC needs."""
    return not _IDENTIFIER.fullmatch(name) or name in _TAKEN or bool(_STDINT.fullmatch(name))


def is_forbidden_in_c(name: str) -> bool:
    """Whether portable C may not define `name`: it is taken, or reserved for libc or C++."""
    is_reserved = name in _RESERVED_NAMES or name.startswith("_") or _C23_WIDTH.fullmatch(name)
    return is_taken_in_c(name) or bool(is_reserved)


def math_arity(name: str) -> int | None:
    """How many doubles this function of math.h takes; None if it has any other type in it."""
    if name not in _MATH_FUNCTIONS.split() or name in _MIXED_MATH.split():
        return None
    return 3 if name == "fma" else 2 if name in _BINARY_MATH.split() else 1


def is_library_name(name: str) -> bool:
    """Whether lowered code may call a function of this name that no op mentions."""
    is_math = any(name.removesuffix(end) in _MATH_FUNCTIONS.split() for end in ("", "f", "l"))
    return is_math or name in (*_INCLUDED.split(), "memrefCopy", "puts")
