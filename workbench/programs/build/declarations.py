"""Turns the declarations that carry CUDA's qualifiers into plain C++ for the host.

A kernel gets a twin that passes its arguments to the runtime, a variable one that names it, and a function of the
device's alone goes.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

from workbench.compiler.source.text import parameter_name
from workbench.programs.build.tokens import Token, Tokens

QUALIFIERS = ("global", "device", "host", "constant", "managed", "noinline")
_MARKERS = {f"__wb_{each}__": each for each in QUALIFIERS}
_DECORATIONS = ("__attribute__", "alignas", "decltype", "__declspec", "noexcept", "requires")
_DEVICE_ONLY = re.compile(
    r"(?:thread|block|grid)(?:Idx|Dim)|warpSize|asm|atomic[A-Z]\w+|cooperative_groups|wmma|cub|tex\dD\w*|surf\dD\w*"
    r"|__(?:sync|shfl|ballot|threadfence|ld[gc]|popc|clz|ffs|brev|u?mul(?:24|hi)|saturate|[fd](?:add|mul|ma|div|sqrt))\w*"
    r"|__(?:exp|log|pow|sin|cos|tan)\w*f|__\w+_as_\w+|__(?:float|double)2u?(?:int|ll)_\w+"
)
_SIZE_TYPES = ("int", "unsigned", "long", "size_t", "uint", "uint3", "dim3", "auto")
_REFUSAL = '{{ ::__wb::device_only("{}", __builtin_return_address(0)); }}'


@dataclass
class Declared:
    symbols: list[str] = field(default_factory=list)
    kernels: set[str] = field(default_factory=set)
    definitions: Counter[str] = field(default_factory=Counter)
    """How many functions have each name."""
    device_code: list[range] = field(default_factory=list)
    """The tokens that the host no longer sees."""
    nested_launch: Token | None = None


class Declarations:
    def __init__(self, tokens: Tokens, module: int, runs_functors: bool) -> None:
        """With `runs_functors`, as for Thrust, a device function stays whole if the host could run it."""
        self._tokens, self._module, self._runs_functors = tokens, module, runs_functors
        self.found, self._unless_named = Declared(), list[tuple[str, range]]()

    def rewrite(self) -> Declared:
        tokens, scopes, start, at = self._tokens, list[str | None](), 0, 0
        while at < len(tokens.all):
            if tokens[at] in _MARKERS and tokens[at - 1] == "]":
                at = self._lambda(at)
            elif tokens[at] in _MARKERS:
                at = start = self._declaration(start, scopes)
                continue
            elif tokens[at] == "{":
                scopes.append(self._namespace(start, at))
            elif tokens[at] == "}":
                del scopes[-1:]
            if tokens[at] in "{};" or (tokens[at] == ":" and tokens[at - 1] in ("public", "private", "protected")):
                start = at + 1
            at += 1
        hidden = {at for each in (*self.found.device_code, *(r for _, r in self._unless_named)) for at in each}
        named = {token.text for at, token in enumerate(tokens.all) if at not in hidden}
        for name, whole in self._unless_named:
            if name not in named:
                tokens.replace(whole[0], whole[-1], "")
        for at, token in enumerate(tokens.all):
            if token.text in _MARKERS:
                tokens.replace(at, at, "")
            elif tokens[at + 1] == "(" and tokens[tokens.after(at + 1)] == "{":
                self.found.definitions[token.text] += 1
        return self.found

    def _namespace(self, start: int, brace: int) -> str | None:
        """The prefix that this brace gives to names, or None if it opens a class or a function."""
        words = [self._tokens[at] for at in range(start, brace)]
        if "namespace" in words:
            name = "".join(words[words.index("namespace") + 1 :])
            return name and f"{name}::"
        return "" if words[:1] == ["extern"] and len(words) == 2 else None

    def _lambda(self, at: int) -> int:
        tokens, brace = self._tokens, at
        while tokens[brace] not in ("{", ""):
            brace = tokens.after(brace)
        qualifiers = {_MARKERS[tokens[each]] for each in range(at, brace) if tokens[each] in _MARKERS}
        if brace in tokens.partners and not self._suits_the_host(qualifiers, at, brace):
            self._replace_body(brace, _REFUSAL.format("a lambda"))
        return brace - 1

    def _declaration(self, start: int, scopes: list[str | None]) -> int:
        """Rewrite the declaration that starts here, and give the place to go on from."""
        tokens, at, angles, qualifiers = self._tokens, start, 0, set[str]()
        while tokens[at] not in (";", "") and (angles > 0 or tokens[at] not in ("=", "{")):
            if tokens[at] == "operator":
                at += 2 + (tokens[at + 1] == "(")
                while tokens[at] not in ("(", ""):
                    at += 1
            if tokens[at] == "(" and angles <= 0 and tokens[at - 1] not in _DECORATIONS:
                if tokens[at + 1] not in ("*", "&") and at in tokens.partners:
                    return self._function(start, at, qualifiers, is_member=None in scopes)
                break
            qualifiers |= {_MARKERS[tokens[at]]} if tokens[at] in _MARKERS else set()
            angles += (tokens[at] == "<") - (tokens[at] == ">")
            at = tokens.after(at)
        while tokens[at] not in (";", ""):
            at = tokens.after(at)
        words = {tokens[each] for each in range(start, at)}
        is_defined = "extern" not in words or "=" in words
        if tokens[at] and None not in scopes and is_defined and words.isdisjoint(("template", "constexpr")):
            self._variables(start, at, "".join(filter(None, scopes)), "managed" in qualifiers)
        return at + 1

    def _variables(self, start: int, end: int, prefix: str, is_managed: bool) -> None:
        tokens = self._tokens
        for piece in tokens.split(start, end, has_types=True):
            at = piece.start
            while (
                at < piece.stop
                and tokens[at] not in "[="
                and not (tokens[at] == "{" and tokens.after(at) == piece.stop)
            ):
                at = at + 1 if tokens[at] == "(" and tokens[at + 1] == "*" else tokens.after(at)
                if tokens[at] == ")":
                    break
            if tokens.is_name(at - 1):
                name, number = tokens[at - 1], len(self.found.symbols)
                self.found.symbols.append(prefix + name)
                about = f'{self._module}, "{prefix}{name}", &{name}, sizeof {name}, {int(is_managed)}'
                tokens.insert_after(end, f" static ::__wb::Symbol __wb_symbol_{number}({about});")

    def _function(self, start: int, opener: int, qualifiers: set[str], is_member: bool) -> int:
        tokens, at, has_initialisers = self._tokens, opener, False
        while tokens[at] not in (";", ""):
            has_initialisers |= tokens[at] == ":"
            if tokens[at] == "{" and not (has_initialisers and tokens[at - 1] not in ")}"):
                break
            at = tokens.after(at)
        end, words = tokens.after(at), [tokens[each] for each in range(start, opener)]
        name = next(each for each in reversed(self._without_arguments(words)) if each.isidentifier())
        has_body = tokens[at] == "{" and at in tokens.partners
        if "global" in qualifiers:
            if has_body:
                self.found.kernels.add(name)
                self._replace_body(at, self._twin(opener))
            return end
        # A variable's twin is constructed on the host, and nvcc allows it only a constructor with an empty body.
        is_trivial = "constexpr" in words or ((is_member or "::" in words[-3:]) and tokens[at + 1] == "}")
        if "device" not in qualifiers or (has_body and (is_trivial or self._suits_the_host(qualifiers, opener, at))):
            return at + 1 if not has_body else at
        if has_body:
            self._replace_body(at, _REFUSAL.format("an operator" if "operator" in words else name))
        if not (
            is_member or "host" in qualifiers or "operator" in words or "::" in words[-3:] or end > len(tokens.all)
        ):
            self._unless_named.append((name, range(start, end)))
        return end

    @staticmethod
    def _without_arguments(words: list[str]) -> list[str]:
        """A function's head less the <…> with which it specialises a template."""
        depth, end = 0, len(words)
        while end and "operator" not in words and (depth or words[end - 1] == ">"):
            depth += (words[end - 1] == ">") - (words[end - 1] == "<")
            end -= 1
        return words[:end]

    def _suits_the_host(self, qualifiers: set[str], head: int, brace: int) -> bool:
        if "host" not in qualifiers and not self._runs_functors:
            return False
        tokens = self._tokens
        used = [at for at in range(head, tokens.partners[brace]) if _DEVICE_ONLY.fullmatch(tokens[at])]
        # A parameter, a variable or a member may have such a name too.
        own = {tokens[at] for at in used if tokens[at - 1 - (tokens[at - 1] == "&")] in _SIZE_TYPES}
        return all(tokens[at] in own or tokens[at - 1] in (".", "->") for at in used)

    def _replace_body(self, brace: int, text: str) -> None:
        tokens, body = self._tokens, range(brace, self._tokens.partners[brace] + 1)
        tokens.replace(body[0], body[-1], text)
        self.found.device_code.append(body)
        launches = (tokens.all[at] for at in body if tokens[at] == tokens[at + 1] == tokens[at + 2] == "<")
        self.found.nested_launch = self.found.nested_launch or next(launches, None)

    def _twin(self, opener: int) -> str:
        """A kernel's body on the host. Its local type's name holds the kernel's own, template arguments and all."""
        tokens, values = self._tokens, []
        for number, piece in enumerate(tokens.split(opener + 1, tokens.partners[opener], has_types=True)):
            end = next((at for at in piece if tokens[at] == "="), piece.stop)
            if (written := tokens.joined(piece.start, end)) == "void":
                continue
            if (name := parameter_name(written.replace("...", " "))) is None:
                name = f"__wb_parameter_{number}"
                tokens.insert_before(
                    next((at for at in range(piece.start, end) if tokens[at] == "["), end), f" {name} "
                )
            value = f"__builtin_addressof({name})" if re.search(r"&[\w\s.]*$", written) else name
            values.append(f", {value}{'...' * bool(re.search(r'[.]{3}[ ]*[^ <>]*$', written))}")
        return f"{{ struct __here {{}}; ::__wb::launch({self._module}, typeid(__here).name(){''.join(values)}); }}"
