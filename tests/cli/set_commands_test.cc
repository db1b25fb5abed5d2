// load, list, describe and drop, and what all the commands share.
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace vernier::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr char kNoSets[] = "name,points,dimension,dtype,metrics\n";

class SetCommandTest : public ShellTest {};
VERNIER_INSTANTIATE_BACKENDS(SetCommandTest);

TEST_P(SetCommandTest, LoadsListsDescribesAndDrops) {
  folder().Write("a.csv", "id,Y,X\n7,1,2\n8,3,4\n");
  const Outcome load = Run("vernier load --metric minkowski,l1 -p 3 'my, set' a.csv a.csv --box 9");
  EXPECT_EQ(load.out, "");
  EXPECT_THAT(load.err, HasSubstr("a.csv: took the columns \"X\", \"Y\"; left out \"id\""));
  EXPECT_THAT(load.err, HasSubstr("loaded 4 points"));

  EXPECT_EQ(Out("vernier list"),
            std::string(kNoSets) + "\"my, set\",4,2,float64,minkowski:3 cityblock\n");
  EXPECT_THAT(Out("vernier describe 'my, set'"),
              StartsWith("name: my, set\npoints: 4\ndimension: 2\ndtype: float64\n"
                         "metrics: minkowski:3 cityblock\nbox: 9,9\nversion: 2\n"));
  EXPECT_EQ(Out("vernier drop 'my, set' && vernier list"), kNoSets);
  EXPECT_THAT(Err("vernier drop absent"), HasSubstr("`vernier list`"));
}

TEST_P(SetCommandTest, OverwritesOnlyWhenTold) {
  Out("echo 5 | vernier load s -");
  EXPECT_THAT(Err("echo 6 | vernier load s -"), HasSubstr("--append or --replace"));
  EXPECT_THAT(Run("echo 6 | vernier load s - --append").err, HasSubstr("ids from 1"));
  EXPECT_EQ(Out("echo 0 | vernier matrix s -"), "5,6\n");

  EXPECT_THAT(Err("echo 7,8 | vernier load s - --append"), HasSubstr("2 coordinates"));
  EXPECT_THAT(Err("echo 7,8 | vernier load s - --replace"), HasSubstr("vernier drop s"));
  EXPECT_THAT(Err("echo 7 | vernier load s - --replace --metric dot"), HasSubstr("vernier drop s"));
  EXPECT_EQ(Out("echo 0 | vernier matrix s -"), "5,6\n");

  EXPECT_EQ(Run("echo 7 | vernier load s - --replace -q").err, "");
  EXPECT_EQ(Out("echo 0 | vernier matrix s -"), "7\n");
}

TEST_P(SetCommandTest, AppendsToASetThatAppearedWhileItReadItsFiles) {
  // The pipe opens only once the slow load has looked for the set.
  const auto race = [](const std::string& set, const std::string& flags) {
    return "mkfifo " + set + ".csv; vernier load " + set + " " + set + ".csv " + flags +
           " & { echo 5 | vernier load " + set + " -; echo 6; } >" + set + ".csv; wait $!";
  };
  EXPECT_EQ(Out(race("s", "--append") + " && echo 0 | vernier matrix s -"), "5,6\n");
  EXPECT_THAT(Err(race("t", "")), HasSubstr("already a set"));
  EXPECT_THAT(Err(race("u", "--append --metric dot")), HasSubstr("cannot become"));
  EXPECT_EQ(Out("echo 0 | vernier matrix u -"), "5\n");
}

TEST_P(SetCommandTest, RoundsOnlyWhenTold) {
  folder().Write("bytes.npy", Npy("|u1", "(1,)", "\7"));
  EXPECT_THAT(Out("vernier load s bytes.npy && vernier list"), HasSubstr("s,1,1,float32"));
  EXPECT_THAT(Err("echo 16777217 | vernier load s - --append"), HasSubstr("--dtype float32"));
  Out("echo 16777217 | vernier load s - --append --dtype float32");
  EXPECT_EQ(Out("echo 0 | vernier matrix s -"), "7,16777216\n");
  EXPECT_THAT(Out("vernier load t bytes.npy --dtype float64 && vernier list"),
              HasSubstr("t,1,1,float64"));
}

TEST_P(SetCommandTest, AFailedLoadLeavesNoSet) {
  EXPECT_THAT(Err("printf '1,2\\n3,x\\n' | vernier load s -"), HasSubstr("line 2, column 2"));
  EXPECT_THAT(Err("printf '1,2\\n0,0\\n' | vernier load s - --metric cosine"), HasSubstr("row 1"));
  EXPECT_EQ(Out("vernier list"), kNoSets);
}

TEST_P(SetCommandTest, PassesOnTheReadingFlags) {
  folder().Write("a.txt", "Rows: 2\n2019;2020;2021\n1,000;9;4,000\n5,000;9;7,000\n");
  EXPECT_EQ(Out("vernier matrix a.txt --skip 1 --header --separator ';' --decimal , "
                "--columns 2019,2021"),
            "0,5\n5,0\n");
  EXPECT_EQ(Out("echo 1,4 | vernier matrix - --no-header --transpose"), "0,3\n3,0\n");
}

TEST_P(SetCommandTest, AnInterruptedPipeIsNotTakenForWhole) {
  Out("echo 5 | vernier load s -");
  // The rows fill the pipe, so the load is reading when it is interrupted. Then the pipe ends.
  for (const std::string set : {"s --replace", "t"}) {
    EXPECT_EQ(Run("set -m; rm -f pipe; mkfifo pipe; vernier load " + set +
                  " pipe &\n"
                  "{ seq 400000; kill -INT $!; } >pipe; wait $!")
                  .status,
              130);
  }
  EXPECT_EQ(Out("vernier list"), std::string(kNoSets) + "s,1,1,float64,euclidean\n");
}

TEST_P(SetCommandTest, SaysWhatIsWrongWithACommandLine) {
  EXPECT_THAT(Out("vernier --help"), HasSubstr("radius"));
  EXPECT_THAT(Out("vernier knn --help"), HasSubstr("Examples"));
  EXPECT_THAT(Err("vernier", 2), HasSubstr("Commands:"));
  EXPECT_THAT(Err("vernier nearest", 2), HasSubstr("nearest"));
  EXPECT_THAT(Err("vernier laod s a", 2), HasSubstr("did you mean load?"));
  EXPECT_THAT(Err("vernier knn s --metrc l1", 2), HasSubstr("did you mean --metric?"));
  EXPECT_THAT(Err("vernier drop s t", 2), HasSubstr("\"t\" is one argument too many"));
  EXPECT_THAT(Err("VERNIER_TLS=maybe vernier list", 2), HasSubstr("neither true nor false"));
  EXPECT_EQ(Out("VERNIER_TLS=false vernier -q --timeout 60 list"), kNoSets);
  EXPECT_THAT(Err("vernier knn s", 2), HasSubstr("-k is required"));
  EXPECT_THAT(Err("vernier knn s '' -k 1", 2), HasSubstr("is empty"));
  EXPECT_THAT(Err("vernier load s a --append --replace", 2), HasSubstr("excludes"));
  EXPECT_THAT(Err("vernier load s a --metric cosin"), HasSubstr("cosine"));
  EXPECT_THAT(Err("vernier load s a --metric minkowski"), HasSubstr("-p"));
  EXPECT_THAT(Err("vernier load s a -p 3"), HasSubstr("--metric minkowski"));
  EXPECT_THAT(Err("vernier load s absent.csv"), HasSubstr("absent.csv: cannot open"));
  EXPECT_THAT(Err("vernier list --server unix:$PWD/socket"), HasSubstr("start vernier-server"));
  EXPECT_THAT(Err("vernier --timeout=-1 list", 2), HasSubstr("timeout"));
}

}  // namespace
}  // namespace vernier::test
