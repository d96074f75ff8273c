"""Gives the user's symbols names that C and C++ allow."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...ir.c_names import is_forbidden_in_c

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
_NOT_PORTABLE = frozenset((*_CPP_KEYWORDS.split(), *_GNU_NAMES.split()))
# What mlir-translate calls its variables. They would hide a symbol that a body names.
_LOCAL = re.compile(r"([i-y]|z+)\d+")


def identifier(text: str) -> str:
    """The text with only such characters as C allows, and no start that is reserved."""
    plain = re.sub(r"\W", "_", text, flags=re.ASCII)
    is_free = re.match(r"[A-Za-z]", plain) and not plain.lower().startswith("unview_")
    return plain if is_free else f"x_{plain.lstrip('_')}"


class CNames:
    """Hands out distinct names. Each of the `wished` ones is kept for its owner."""

    def __init__(self, taken: Iterable[str] = (), wished: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._wished = set(wished)

    def claim(self, wish: str, *, is_named_in_bodies: bool = False) -> str:
        """The wish itself if it is allowed and free, and else a name like it."""
        name = identifier(wish)
        while (
            name in self._taken
            or name in _NOT_PORTABLE
            or (name != wish and name in self._wished)
            or (is_named_in_bodies and _LOCAL.fullmatch(name))
            or is_forbidden_in_c(name)
        ):
            name += "_"
        self._taken.add(name)
        return name
