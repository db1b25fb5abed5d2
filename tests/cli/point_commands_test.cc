// Ids, labels and filters in the commands, and get and remove.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace vernier::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class PointCommandTest : public ShellTest {
 protected:
  void LoadTowns() const {
    folder().Write("towns.csv", "zip,x,y,kind\n00501,0,0,ny|small\n501,3,4,ny\n\"a,\"\"b\",6,8,\n");
    folder().Write("origin.csv", "0,0\n");
    Out("vernier load towns towns.csv --id-column zip --label-column kind --label-separator '|'");
  }
};
VERNIER_INSTANTIATE_BACKENDS(PointCommandTest);

TEST_P(PointCommandTest, TextIdsStayTextThroughUpsertsRemovalsAndReplacement) {
  LoadTowns();
  const std::string all = "id,x1,x2,labels\n00501,0,0,ny|small\n501,3,4,ny\n\"a,\"\"b\",6,8,\n";
  EXPECT_EQ(Out("vernier get towns --with-labels"), all);
  EXPECT_EQ(Out("vernier get towns --with-labels | vernier load copy - --id-column id "
                "--label-column labels --label-separator '|' && vernier get copy --with-labels"),
            all);
  EXPECT_EQ(Out("vernier get towns 'a,\"b' 00501"), "id,x1,x2\n\"a,\"\"b\",6,8\n00501,0,0\n");
  EXPECT_THAT(Err("vernier get towns 0501"), HasSubstr("0501"));
  EXPECT_THAT(Err("vernier load towns origin.csv --append"), HasSubstr("--id-column"));

  const std::string load = "printf 'zip,x,y\\n501,1,1\\n' | vernier load towns - --id-column zip ";
  EXPECT_EQ(Out(load + "--append --labels new && vernier get towns --any-labels new"),
            "id,x1,x2\n501,1,1\n");
  EXPECT_THAT(Run("vernier remove towns 00501 absent").err, HasSubstr("removed 1 of 2"));
  EXPECT_THAT(Run("vernier remove towns '[501,a]' -- -b").err, HasSubstr("removed 0 of 2"));
  EXPECT_THAT(Err("vernier remove towns"), HasSubstr("--ids"));
  EXPECT_EQ(Out(load + "--replace && vernier get towns"), "id,x1,x2\n501,1,1\n");
}

TEST_P(PointCommandTest, IntegerIdsKeepEveryDigit) {
  folder().Write("a.csv", "key,v\n9007199254740993,0.1\n-4,2\n");
  folder().Write("ids", "id\n9007199254740993\n");
  Out("vernier load s a.csv --id-column key --ephemeral --dtype float32");
  EXPECT_THAT(Out("vernier describe s"), HasSubstr("ids: int64\nephemeral: yes\n"));
  EXPECT_EQ(Out("vernier get s --ids ids"), "id,x1\n9007199254740993,0.10000000149011612\n");
  Out("vernier get s -4 -o v.npy");
  EXPECT_THAT(folder().Read("v.npy"), AllOf(HasSubstr("<f4"), HasSubstr(BytesOf<float>({2}))));
  EXPECT_THAT(Err("vernier remove s x"), HasSubstr("not an id"));
  EXPECT_EQ(Out("vernier remove s --ids - <ids && vernier get s"), "id,x1\n-4,2\n");
  EXPECT_THAT(Out("vernier load t a.csv --id-column key --id-type string && vernier describe t"),
              HasSubstr("ids: string"));
}

TEST_P(PointCommandTest, AFileThatTheShellOpenedIsNotReplaced) {
  Out("echo 5 | vernier load s - && echo kept >log");
  Out("vernier get s -o /dev/fd/3 3>>log && vernier get s -o /dev/stderr 2>>log");
  EXPECT_EQ(folder().Read("log"), "kept\nid,x1\n0,5\nid,x1\n0,5\n");
}

TEST_P(PointCommandTest, ARequestIdMakesALoadSafeToRepeat) {
  const std::string load = "echo 5 | vernier load s - --append --request-id r && ";
  EXPECT_EQ(Out(load + load + "vernier get s"), "id,x1\n0,5\n");
}

TEST_P(PointCommandTest, AFaultAfterTheUploadHasBegunLeavesNoSet) {
  Out("echo 5 | vernier load s -");
  folder().Write("good.npy", Npy("<f8", "(2500000, 1)", BytesOf(std::vector<double>(2'500'000))));
  folder().Write("bad.csv", "1\n2\n1e300\n");
  EXPECT_THAT(Err("vernier load t good.npy bad.csv --dtype float32"), HasSubstr("float32"));
  EXPECT_EQ(Out("vernier list"), "name,points,dimension,dtype,metrics\ns,1,1,float64,euclidean\n");
}

TEST_P(PointCommandTest, EveryQueryTakesFiltersAndPrintsStringIds) {
  LoadTowns();
  EXPECT_EQ(Out("vernier knn towns origin.csv -k 9 --any-labels ny,ca --no-labels small"),
            "query,id,distance\n0,501,5\n");
  EXPECT_EQ(Out("vernier radius towns -r 5 --count --all-labels ny,small"),
            "query,count\n00501,1\n501,1\n\"a,\"\"b\",0\n");
  EXPECT_EQ(Out("vernier radius towns origin.csv -r 99 --union --deny 501 | tee near.csv"),
            "id\n00501\n\"a,\"\"b\"\n");
  EXPECT_EQ(Out("vernier matrix towns origin.csv --allow near.csv"), "0,10\n");
  EXPECT_EQ(Out("vernier matrix towns --query-ids '\"a,\"\"b\",501' --ids 00501"), "10\n5\n");
  EXPECT_EQ(Out("vernier reduce towns --op max --any-labels ny"),
            "query,id,distance\n\"a,\"\"b\",00501,10\n");
  EXPECT_EQ(Out("vernier reduce towns --op count --radii 5 --allow 501"), "radius,count\n5,3\n");
  EXPECT_EQ(Out("printf '00501,501\\n\\n' | vernier reduce towns --op min --per-query --query-ids "
                "00501,501 --deny-per-query -"),
            "query,id,distance\n00501,\"a,\"\"b\",10\n501,501,0\n");

  Out("vernier knn towns origin.csv -k 1 -o hits.npy");
  EXPECT_THAT(folder().Read("hits.npy"),
              AllOf(HasSubstr("('query', '<i8'), ('id', '|S256')"),
                    ::testing::EndsWith("00501" + std::string(251 + 8, '\0'))));
}

TEST_P(PointCommandTest, AFileThatStandsForSetHasIdsToo) {
  folder().Write("r.csv", "user,item,stars\nann,a,3\nbob,b,4\n");
  EXPECT_EQ(Out("vernier knn r.csv --pivot user,item,stars -k 1 --exclude-self && vernier list"),
            "query,id,distance\nann,bob,5\nbob,ann,5\nname,points,dimension,dtype,metrics\n");
  EXPECT_EQ(Out("vernier load r r.csv --pivot user,item,stars && vernier get r bob"),
            "id,x1,x2\nbob,0,4\n");
  EXPECT_THAT(Err("vernier knn r -k 1 --id-column user"), HasSubstr("SET to be a file"));
}

TEST_P(PointCommandTest, TextThatASpreadsheetWouldRunIsMarked) {
  folder().Write("a.csv", "id,x\n=1+1,0\n-5,1\n");
  Out("vernier load =s a.csv --id-column id");
  const Outcome got = Run("vernier get =s");
  EXPECT_EQ(got.out, "id,x1\n'=1+1,0\n-5,1\n");
  EXPECT_THAT(got.err, HasSubstr("--verbatim"));
  EXPECT_EQ(Out("vernier get =s --verbatim"), "id,x1\n=1+1,0\n-5,1\n");
  EXPECT_THAT(Out("vernier --verbatim describe =s"), HasSubstr("name: =s\n"));
  EXPECT_THAT(Out("vernier list"), HasSubstr("\n'=s,2"));
}

TEST_P(PointCommandTest, MarkedIdsFindTheirPointsAgain) {
  folder().Write("a.csv", "id,x\n@ann,0\n'@ann,1\n'bob,2\n");
  Out("vernier load s a.csv --id-column id");
  for (const std::string flag : {"", " --verbatim"}) {
    EXPECT_EQ(Out(absl::StrCat("vernier radius s -r 9 --union", flag,
                               " >ids; vernier get s --ids ids --json", flag)),
              Out("vernier get s --json"));
  }
  EXPECT_THAT(Run("vernier radius s -r 9 --union | vernier remove s --ids -").err,
              HasSubstr("removed 3 of 3"));
}

TEST_P(PointCommandTest, ASpreadsheetGetsFormulasThatGiveTheText) {
  folder().Write("a.csv", "id,x\n00501,0.5\n\"=a\"\"&b\",1\n" + std::string(256, 'c') + ",2\n");
  Out("vernier load s a.csv --id-column id");
  EXPECT_EQ(Out("vernier get s --spreadsheet"),
            "\ufeffid,x1\n"
            R"("=""00501""",0.5)"
            "\n"
            R"("=""=a""&CHAR(34)&""&b""",1)"
            "\n"
            R"("="")" +
                std::string(200, 'c') + R"(""&"")" + std::string(56, 'c') + "\"\"\",2\n");
  EXPECT_THAT(Run("vernier get s 00501 -o out.csv").err, HasSubstr("--spreadsheet"));
  EXPECT_EQ(Out("vernier get s 00501 2>&1 | cat"), "id,x1\n00501,0.5\n");

  Out(R"(printf 'id,x\n99999999999,0\n100000000000,1\n' | vernier load t - --id-column id)");
  EXPECT_EQ(Out("vernier get t --spreadsheet"),
            "\ufeffid,x1\n99999999999,0\n\"=\"\"100000000000\"\"\",1\n");
}

TEST_P(PointCommandTest, JsonHasEveryKindOfAnswer) {
  LoadTowns();
  EXPECT_EQ(Out("vernier get towns 00501 'a,\"b' --with-labels --json"), R"([
{"id":"00501","x":[0,0],"labels":["ny","small"]},
{"id":"a,\"b","x":[6,8],"labels":[]}
]
)");
  EXPECT_EQ(Out("vernier get towns 501 --json"), "[\n{\"id\":\"501\",\"x\":[3,4]}\n]\n");
  EXPECT_EQ(Out("vernier knn towns origin.csv -k 2 -o a.jsonl && cat a.jsonl"),
            R"({"query":0,"id":"00501","distance":0}
{"query":0,"id":"501","distance":5}
)");
  EXPECT_EQ(Out("vernier matrix towns --query-ids 501,00501 -o a.json && cat a.json"),
            "[\n[5,0,5],\n[0,5,10]\n]\n");
  EXPECT_EQ(Out("vernier knn towns -k 1 --any-labels none --json"), "[]\n");
  EXPECT_EQ(Out("vernier reduce towns --op count --radii inf --json"),
            "[\n{\"radius\":\"inf\",\"count\":9}\n]\n");
  EXPECT_EQ(Out("vernier remove towns 501 x --json"),
            "{\"set\":\"towns\",\"removed\":1,\"points\":2,\"version\":3}\n");
  EXPECT_THAT(Out("vernier list --json"),
              HasSubstr(R"("dtype":"float64","metrics":["euclidean"]})"));
  EXPECT_THAT(Out("vernier stats --json"), HasSubstr(R"("busy_seconds":)"));
  EXPECT_THAT(Out(R"(printf 'id,x\na\\\tb,1\n' | vernier knn - --id-column id -k 1 --json)"),
              HasSubstr(R"("id":"a\\\u0009b")"));

  EXPECT_THAT(Err("vernier get towns -o a.xlsx"), HasSubstr("--spreadsheet"));
  EXPECT_THAT(Err("vernier get towns -o a.npy --json"), HasSubstr("does not go with"));
}

TEST_P(PointCommandTest, LoadsAFolderInTheOrderOfItsNumbers) {
  Out("mkdir f f/sub; echo 1 >f/p10.csv; echo 2 >f/p2.csv; touch f/.hidden.csv f/notes.md");
  EXPECT_THAT(Run("vernier load s f").err, HasSubstr("from p2.csv to p10.csv; left out 2"));
  EXPECT_EQ(Out("vernier get s"), "id,x1\n0,2\n1,1\n");
  EXPECT_EQ(Out("vernier load t f/ --id-from-name && vernier get t"), "id,x1\np2,2\np10,1\n");
  EXPECT_EQ(Out("echo 3 >7.csv; vernier load u 7.csv --id-from-name && vernier get u --json"),
            "[\n{\"id\":7,\"x\":[3]}\n]\n");
  EXPECT_THAT(Err("vernier load u f --id-from-name --append"), HasSubstr("not a plain integer"));
  EXPECT_THAT(Err("echo 5 >>f/p2.csv; vernier load v f --id-from-name"), HasSubstr("one point"));
  EXPECT_THAT(Err("touch f/names.txt; vernier load v f"), HasSubstr("as in f/*.csv"));
  EXPECT_THAT(Err("vernier load v f/sub"), HasSubstr("has no .npy"));
  EXPECT_THAT(Err("vernier knn f -k 1"), HasSubstr("`vernier load NAME f`"));
}

}  // namespace
}  // namespace vernier::test
