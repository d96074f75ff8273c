"""Logs for the tests of the formats."""

from dataclasses import replace
from pathlib import Path

from unview.analysis import Proof
from unview.ir import Location, parse
from unview.reports import read_json
from unview.rewrites import Log, Remark, optimize
from unview.rewrites.remarks import Blame, Footprint

HERE = Path(__file__).parent
HOSTILE = (
    "</summary></code></pre><script>alert(1)</script><img src=x onerror=alert(2)>\"' \x1b[31m\x9b\u202e\udcff "
    "\n# h\r```\n```` ` **b** _i_ [l](http://x.example) www.x.example @team #12 :smile: $x$ &lt; {0} | \\"
)


def stored():
    """A log that unview 0.1 wrote for mixed.mlir. It stays as it is when the passes change."""
    return read_json((HERE / "mixed.schema1.json").read_text())


def fresh():
    return optimize(parse((HERE / "mixed.mlir").read_text(), "mixed.mlir"))


def with_text(text):
    """A log with the text in every field that is a string."""
    place = Location(text, 3, 5)
    missed = Remark(text, text, "missed", text, text, text, place, blame=Blame(text, place))
    applied = replace(
        missed,
        outcome="applied",
        blame=None,
        assumptions=(text,),
        before=text,
        after=f"new {text}",
        proof=Proof((text,), (text,), text, text, text),
        footprints=(Footprint("target", text, (4,), 1, (2,), (1,)),),
    )
    return Log([missed, applied, applied])
