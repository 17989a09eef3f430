"""Checks the lists of runtime/ops/support/arguments.h against the schemas of the operators that reach them.

It reads the sources as text: a definition reaches each other one whose name it mentions.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

NOT_CODE = re.compile(r"""//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])+'|^#(?:.*\\\n)*.*""", re.M)
NAMESPACE = re.compile(r"^namespace [\w: ]*\{|^\}  // namespace.*", re.M)
LIST = re.compile(r"WHITTLE_(ARGUMENTS|ARGUMENTS_FROM|LAST_ARGUMENTS)\(([^;]*)\);")
# RunOn gives the function other arguments.
MENTION = re.compile(r"RunOn\(\s*\w+|(?<![\w.:])(?<!->)(k?[A-Z]\w*)")


@dataclass
class NameList:
    macro: str
    names: list[str]

    def start_in(self, schema):
        """The position of the list's first name among a schema's names, or None if the list is not for it."""
        if self.macro == "ARGUMENTS":
            return 0
        if self.macro == "LAST_ARGUMENTS":
            return len(schema) - len(self.names)
        found = (schema.index(plain(name)) - i for i, name in enumerate(self.names) if plain(name) in schema)
        return next(found, None)


@dataclass(eq=False)
class Definition:
    """A function, class or constant at namespace scope."""

    path: str
    name: str
    span: tuple[int, int]
    lists: list[NameList]
    mentions: set[str]
    is_private: bool
    schemas: dict[str, list[str]] = field(default_factory=dict)


def plain(name):
    return re.sub(r"^k(?=[A-Z0-9])|_", "", name).lower()


def names_in(schema):
    """The names of a schema's arguments, and then "..." if it is variadic."""
    arguments = schema.split("(", 1)[1].rsplit(") -> ", 1)[0]
    arguments = re.sub(r"""\([^()]*\)|\[[^][]*\]|='[^']*'|="[^"]*\"""", "", arguments)
    return re.findall(r"(?: |^)(\w+|\.\.\.)(?:=[^,]*)?(?=,|$)", arguments)


def code_of(text):
    """The text with spaces for its comments, literals, directives and namespaces."""
    for pattern in (NAMESPACE, NOT_CODE):
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text


def lists_in(code):
    return [
        NameList(macro, [word.strip() for word in words.split(",")][macro != "ARGUMENTS" :])
        for macro, words in LIST.findall(code)
    ]


def statements(code):
    start = depth = 0
    for match in re.finditer(r"\};?|[{();)]", code):
        depth += {"{": 1, "(": 1, "}": -1, ")": -1, ";": 0}[match[0][0]]
        if depth == 0 and match[0] != ")" and not re.match(r"\s*[,{]", code[match.end() :]):
            yield start, match.end()
            start = match.end()


def parse(path, text):
    """A file's definitions, and its lists at namespace scope."""
    code, definitions, shared = code_of(text), [], []
    for start, end in statements(code):
        statement = code[start:end].strip()
        if LIST.match(statement):
            shared += lists_in(statement)
        elif "{" in statement and "WHITTLE_FUNCTION" not in statement and "Declaration " not in statement:
            name = re.search(r"(\w+)\s*(?:\(|\{|=|\[\w*\])", re.sub(r"^template <.*", "", statement))[1]
            mentions = set(MENTION.findall(LIST.sub("", statement)))
            is_private = text.rfind("namespace {", 0, end) > text.rfind("}  // namespace\n", 0, end)
            definitions.append(Definition(path, name, (start, end), lists_in(statement), mentions, is_private))
    return definitions, shared


def spread_schemas(definitions, operators):
    """Gives each definition the schemas that reach it. An operator is a function, a name and its arguments' names."""
    by_name = defaultdict(list)
    for definition in definitions:
        by_name[definition.name].append(definition)

    def visible(name, path=None):
        own = [other for other in by_name[name] if other.path == path]
        return own or [other for other in by_name[name] if not other.is_private]

    # Operators mention a class's function to make an object, which runs it on the object and its state.
    classes = {function for function, name, _ in operators if name.startswith("__torch__")}
    for function, name, arguments in operators:
        pending = visible(function)
        while pending:
            definition = pending.pop()
            if name not in definition.schemas:
                definition.schemas[name] = [plain(argument) for argument in arguments]
                for mention in definition.mentions - classes:
                    pending += visible(mention, definition.path)


def faults_of(name_list, position, schemas, is_read):
    name = name_list.names[position]
    starts = {op: start for op, schema in schemas.items() if (start := name_list.start_in(schema)) is not None}
    there = {op: dict(enumerate(schemas[op])).get(start + position) for op, start in starts.items()}
    spellings = set(there.values()) - {None}
    if any("..." in schemas[op][: start + position + 1] for op, start in starts.items()):
        return  # The schema has no name for it.
    if plain(name) in spellings:
        moved = [op for op in there if plain(name) in schemas[op] and there[op] != plain(name)]
        if moved and is_read:
            yield f"{moved[0]} has {name} at another position"
    elif not {plain(part) for part in re.split(r"Or(?=[A-Z])", name)} <= spellings:
        yield f"{name} stands where the schemas have {', '.join(sorted(spellings)) or 'nothing'}"


def faults(sources, operators):
    """What is wrong with the names in `sources`, which maps paths to their text."""
    files = {path: parse(path, text) for path, text in sources.items()}
    spread_schemas([definition for definitions, _ in files.values() for definition in definitions], operators)
    for path, (definitions, shared) in files.items():
        if re.search(r"ArgumentIndex[({]\s*\d", code_of(sources[path])):
            yield f"{path}: an argument is taken by its number"
        for definition in definitions:
            own = {name for name_list in definition.lists for name in name_list.names}
            for name_list in definition.lists + shared:
                for position, name in enumerate(name_list.names):
                    is_read = name in definition.mentions
                    if any(name_list is other for other in definition.lists) or (is_read and name not in own):
                        for fault in faults_of(name_list, position, definition.schemas, is_read):
                            yield f"{path}: {definition.name}: {fault}"
