// What a person at a terminal gets: help, progress and completion.
#include "client/cli/terminal.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace vernier::test {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(ProgressLineTest, HasABarOnlyIfTheShareIsKnownAndNeverWraps) {
  EXPECT_EQ(cli::ProgressLine("loading", 0.25, 4, 80),
            "loading [######------------------] 25%  4 s, 12 s left");
  EXPECT_EQ(cli::ProgressLine("loading", std::nullopt, 4, 80), "loading  4 s");
  EXPECT_EQ(cli::ProgressLine("loading", 7, 0, 12), "loading [###");
}

class TerminalTest : public ShellTest {
 protected:
  bool Has(const std::string& program) const { return Run("command -v " + program).status == 0; }

  // All that a command shows on a terminal.
  std::string Screen(const std::string& command) const {
    return Out("TERM=xterm script -qec '" + command + "' /dev/null");
  }

  // The words that could end `line`, after whether a file's name could.
  std::string Offers(const std::string& line) const {
    return Out("vernier __complete \"" + line + "\" | sed 2d | cut -f1 | paste -sd' '");
  }
};
VERNIER_INSTANTIATE_BACKENDS(TerminalTest);

TEST_P(TerminalTest, ProgressShowsOnlyOnATerminalAndLeavesNoTrace) {
  if (!Has("script")) GTEST_SKIP() << "there is no `script` to make a terminal";
  folder().Write("a.csv", "1\n5\n");
  EXPECT_THAT(Screen("vernier load s a.csv"),
              AllOf(HasSubstr("loading [-"), HasSubstr("\r\033[Kloaded 2 points")));
  EXPECT_THAT(Screen("vernier matrix s"),
              AllOf(StartsWith("answering"), EndsWith("\r\033[K0,4\r\n4,0\r\n")));
  EXPECT_THAT(Screen("vernier matrix s -o m.csv"), EndsWith("\r\033[K"));
  EXPECT_EQ(Screen("vernier matrix s -q"), "0,4\r\n4,0\r\n");
  EXPECT_EQ(Screen("TERM=dumb vernier matrix s"), "0,4\r\n4,0\r\n");
  EXPECT_THAT(Run("vernier load t a.csv").err, StartsWith("loaded 2 points"));
}

TEST_P(TerminalTest, ANameCannotSendControlCodesToIt) {
  EXPECT_THAT(Err("vernier load s $'\\e[2J'"),
              AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\033"))));
}

TEST_P(TerminalTest, EveryCommandHasExamplesThatParse) {
  EXPECT_EQ(Out(R"(for command in $(vernier __complete 'vernier ' | tail -n +3 | cut -f1); do
                     vernier help $command >help || echo $command has no help
                     grep -q "^  .*vernier $command" help || echo $command has no example
                     grep '^  vernier' help | grep -v '|' | while read -r example; do
                       eval "$example --server unix:none --timeout 1e-6" >/dev/null 2>&1
                       [ $? = 1 ] || echo $example
                     done
                   done; echo $command)"),
            "completion\n");
}

TEST_P(TerminalTest, CompletesCommandsFlagsValuesAndSets) {
  Out("echo 1 | vernier load towns - && echo 1 | vernier load 'my set' -");
  EXPECT_EQ(Offers("vernier --timeout 5 r"), "words radius reduce remove\n");
  EXPECT_EQ(Offers("vernier knn towns --ex"), "words --exclude-self\n");
  EXPECT_EQ(Offers("vernier matrix towns --ex"), "words\n");
  EXPECT_EQ(Offers("vernier reduce --op m"), "words mean min max\n");
  EXPECT_EQ(Offers("vernier load --metric=dot,cos"), "words --metric=dot,cosine\n");
  EXPECT_EQ(Offers("vernier knn -k 3 t"), "files towns\n");
  EXPECT_EQ(Offers("vernier knn towns "), "files\n");
  EXPECT_EQ(Offers("vernier knn 'my set' @t"), "files @towns\n");
  EXPECT_EQ(Offers("vernier drop 'my s"), "words my set\n");
  EXPECT_EQ(Offers("vernier drop towns "), "words\n");
  EXPECT_EQ(Offers("vernier --server unix:none drop "), "words\n");
}

TEST_P(TerminalTest, BashQuotesWhatItCompletes) {
  EXPECT_EQ(Out(R"sh(echo 1 | vernier load 'a$(b)' -; source <(vernier completion bash)
                     try() { COMP_LINE=$1 COMP_POINT=${#1} _vernier vernier "$2"; echo "$COMPREPLY"; }
                     try 'vernier drop a' a; try "vernier drop 'a" a; try 'vernier drop "a' a
                     try 'vernier knn --priority=h' h)sh"),
            "a\\$\\(b\\)\na$(b)\na\\$(b)\nhigh\n");
}

TEST_P(TerminalTest, FishCompletesWordsAndFiles) {
  if (!Has("fish")) GTEST_SKIP() << "there is no fish";
  EXPECT_EQ(
      Out("touch tile.las; echo 1 | vernier load towns -; HOME=$PWD fish -Nc "
          "'vernier completion fish | source; complete -C \"vernier knn t\"' | cut -f1 | sort"),
      "tile.las\ntowns\n");
}

TEST_P(TerminalTest, ZshCompletesAtItsPrompt) {
  if (!Has("zsh")) GTEST_SKIP() << "there is no zsh";
  folder().Write("type.zsh", R"(
    zmodload zsh/zpty; zpty shell zsh -fi
    zpty -w shell 'autoload compinit; compinit -uD; source <(vernier completion zsh)'
    zpty -w shell $'vernier mat\t my\t --metric=cityb\t -o out\t; exit'
    zpty -r shell >/dev/null)");
  EXPECT_EQ(Out("printf '0,0\\n3,4\\n' | vernier load 'my set' -; touch output.csv; "
                "TERM=xterm zsh -f type.zsh; cat output.csv"),
            "0,7\n7,0\n");
}

}  // namespace
}  // namespace vernier::test
