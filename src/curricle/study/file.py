"""Find and read study files."""

import re
import tomllib
from pathlib import Path
from typing import Any

from curricle.base.errors import InputError, suggest
from curricle.base.files import typed_path

_BUNDLED = Path(__file__).parent / "bundled"
_MOST_BYTES = 4_000_000

# What a line that is no TOML most likely meant.
_MENDS = {
    r"=\s*-?\d+,\d": "use a decimal point, not a comma",
    r"[\u201c\u201d\u2018\u2019]": 'use straight quotes (")',
    r"=\s*-?\.\d": "put a 0 before the decimal point",
    r"=\s*(True|False)\b": "write true and false in lower case",
    r"""^\s*[^"'=\[#]*(\w +\w|[^\w\s.="'#-]|[^\x00-\x7f])[^"'=]*=""": "put the name in quotes",
    r"[=\[,]\s*(?!true|false|nan|inf)[A-Za-z]\w*\s*([,\]}#]|$)": "put words in quotes",
    r'".*\\': "use / in paths, or put them in single quotes",
}


def bundled_names() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.toml"))


def template() -> str:
    """A commented study to start from."""
    return Path(__file__).with_name("template.toml").read_text()


def locate(name: str | Path) -> Path:
    """The file of that name or, if there is none, the bundled study."""
    path = typed_path(name)
    if path.is_file():
        return path
    if str(name) in bundled_names():
        return _BUNDLED / f"{name}.toml"
    nearby = [str(file) for file in path.parent.glob("*.toml")]
    mend = suggest(str(name), nearby + bundled_names())
    raise InputError(f"{name} is neither a file nor a bundled study; {mend}")


def read(path: Path) -> tuple[dict[str, Any], str]:
    """The file's tables, and its text."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError("a study may have 4 MB; put large arrays in .npy files")
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text), text
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError("nests brackets too deeply; close them") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explain(str(error), text)) from None


def _explain(fault: str, text: str) -> str:
    lines, number = text.split("\n"), re.search(r"line (\d+)", fault)
    line = (lines[int(number[1]) - 1] if number else text.rstrip().split("\n")[-1]).strip()[:300]
    mends = [mend for pattern, mend in _MENDS.items() if re.search(pattern, line)]
    if "overwrite" in fault or "twice" in fault:
        mends = ["it is given twice, so remove one"]
    return "; ".join([f"{fault} in `{line}`", *mends[:1]])
