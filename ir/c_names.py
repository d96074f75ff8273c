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

_MATH = {name + suffix for name in _MATH_FUNCTIONS.split() for suffix in ("", "f", "l")}
_TAKEN = frozenset((*_KEYWORDS.split(), *_MATH, *_INCLUDED.split()))
_RESERVED_NAMES = frozenset(_RESERVED.split())


def is_taken_in_c(name: str) -> bool:
    """Whether `name` is no identifier, is a keyword, or belongs to a header that EmitC needs."""
    return not _IDENTIFIER.fullmatch(name) or name in _TAKEN or bool(_STDINT.fullmatch(name))


def is_forbidden_in_c(name: str) -> bool:
    """Whether a portable C program may not define `name`: it is taken, or reserved for libc."""
    return is_taken_in_c(name) or name in _RESERVED_NAMES or name.startswith("_")


def math_arity(name: str) -> int | None:
    """How many doubles this function of math.h takes; None if it has any other type in it."""
    if name not in _MATH_FUNCTIONS.split() or name in _MIXED_MATH.split():
        return None
    return 3 if name == "fma" else 2 if name in _BINARY_MATH.split() else 1
