"""Shows that a page which is wrong fails.  Usage: check_runner.py BIN_FOLDER"""

import pathlib
import sys
import unittest

import run_page

PROGRAMS = pathlib.Path(sys.argv.pop(1)).resolve()


def block(commands: str, output: str = "") -> str:
    return f"```sh\n{commands}\n```\n" + (f"\n```text\n{output}\n```\n" if output else "")


class RunPageTest(unittest.TestCase):
    def test_reports_exactly_the_blocks_that_are_wrong(self) -> None:
        cases = [
            (True, block("a=5; echo $a | vernier load s - -q")),
            (True, block("vernier get s; echo $a", "id,...\n...\n5")),
            (False, block("vernier get s", "id,x1\n0,6")),
            (False, block("vernier get s", "id,x1")),
            (False, block("vernier get absent\ntrue")),
            (False, block("vernier get absent | cat")),
            (True, block("vernier get absent", "vernier: ...\n...")),
            (False, block("echo vernier: no", "vernier: no")),
            (True, block("yes | head -1; exit", "y")),
            (False, block("true")),
        ]
        blocks = list(run_page.blocks_of("\n".join(text for _, text in cases)))
        wrong = dict(run_page.run(blocks, PROGRAMS, with_files=False))
        self.assertEqual([each.line not in wrong for each in blocks], [right for right, _ in cases])

    def test_leaves_out_what_would_leave_the_machine(self) -> None:
        for text in (
            block("make test"),
            block("vernier list --server other"),
            block("grpcurl other:7450 list"),
            "<!-- not run: slow -->\n" + block("vernier bench"),
        ):
            self.assertTrue(next(run_page.blocks_of(text)).why_not, text)


if __name__ == "__main__":
    unittest.main()
