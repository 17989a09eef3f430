"""Outside a session the mark does nothing. tests/zoo runs it inside one."""

from tests.operators.harness import case

CASES = [case("whittle::replayable", reference=lambda: None)]
