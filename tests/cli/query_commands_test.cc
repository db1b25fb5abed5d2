// knn, radius, matrix and reduce.
#include <cstdint>
#include <filesystem>
#include <string>

#include "client/io/read.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace vernier::test {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

// Starts with the file ties.csv, loaded as the set "ties", and the query origin.csv.
class QueryCommandTest : public ShellTest {
 protected:
  void SetUp() override {
    ShellTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    folder().Write("ties.csv", "5,0\n3,4\n0,-5\n-4,3\n1,0\n");
    folder().Write("origin.csv", "0,0\n");
    Out("vernier load ties ties.csv");
  }
};
VERNIER_INSTANTIATE_BACKENDS(QueryCommandTest);

TEST_P(QueryCommandTest, EitherSideIsASetAFileOrStandardInput) {
  Out("vernier load origin origin.csv");
  for (const std::string sides :
       {"ties origin.csv", "@ties @origin", "ties.csv origin.csv", "ties.csv @origin",
        "ties - <origin.csv", "- origin.csv <ties.csv", "<(cat ties.csv) origin.csv"}) {
    EXPECT_EQ(Out("vernier knn -k 3 " + sides), "query,id,distance\n0,4,1\n0,0,5\n0,1,5\n");
  }
  EXPECT_THAT(Err("vernier knn absent -k 1"), HasSubstr("no set or file named absent"));
  EXPECT_THAT(Err("vernier knn ties origin -k 1"), HasSubstr("write @origin"));
  EXPECT_THAT(Err("vernier knn - - -k 1"), HasSubstr("not both"));
  EXPECT_THAT(Err("touch ties; vernier knn ties -k 1"), HasSubstr("both a set and a file"));
}

TEST_P(QueryCommandTest, APrivateOutputFileStaysPrivate) {
  EXPECT_EQ(Out("umask 022; install -m 600 /dev/null out.csv; vernier matrix ties -o out.csv && "
                "stat -c %a out.csv"),
            "600\n");
}

TEST_P(QueryCommandTest, KnnTakesItsFlags) {
  EXPECT_EQ(Out("vernier knn ties origin.csv -k 9 --max-distance 4 --metric chebyshev"),
            "query,id,distance\n0,4,1\n0,1,4\n0,3,4\n");
  for (const std::string set : {"ties", "ties.csv"}) {
    EXPECT_EQ(Out("vernier knn -k 1 --exclude-self --query-ids 4,0 " + set),
              "query,id,distance\n4,0,4\n0,4,4\n");
    EXPECT_EQ(Out("printf '3\\n2\\n' >ids; vernier knn " + set + " origin.csv -k 1 --ids ids"),
              "query,id,distance\n0,2,5\n");
  }
  EXPECT_EQ(Out("echo 9,1,0 | vernier knn ties.csv - -k 1 --query-columns 2-3"),
            "query,id,distance\n0,4,0\n");
  EXPECT_THAT(Err("vernier knn ties -k 0"), HasSubstr("k"));
  EXPECT_THAT(Err("vernier knn ties -k 1 --ids 1.5"), HasSubstr("\"1.5\" is not an id"));
  EXPECT_THAT(Err("vernier knn ties origin.csv -k 1 --query-ids 0"), HasSubstr("to be a set"));
  EXPECT_THAT(Err("echo 1,2,3 | vernier knn ties - -k 1"), HasSubstr("3 coordinates"));
}

TEST_P(QueryCommandTest, RadiusHasFourFormsAndALimit) {
  folder().Write("q.csv", "0,0\n99,99\n5,0\n");
  const std::string radius = "vernier radius ties q.csv ";
  EXPECT_EQ(Out(radius + "-r 4"), "query,id,distance\n0,4,1\n2,0,0\n2,4,4\n");
  EXPECT_EQ(Out(radius + "-r 4 --no-distances"), "query,id\n0,4\n2,0\n2,4\n");
  EXPECT_EQ(Out(radius + "-r 4 --count"), "query,count\n0,1\n1,0\n2,2\n");
  EXPECT_EQ(Out(radius + "-r 4 --union"), "id\n0\n4\n");
  EXPECT_EQ(Out(radius + "-r 5 --limit 1"), "query,id,distance,total\n0,4,1,5\n2,0,0,3\n");
  EXPECT_EQ(Out(radius + "-r 5 --limit 1 --no-distances"), "query,id,total\n0,4,5\n2,0,3\n");
  EXPECT_EQ(Out(radius + "--radii 0,inf,4 --count"), "query,count\n0,0\n1,5\n2,2\n");
  EXPECT_EQ(Out("printf 'r\\n5\\n0\\n0\\n' | " + radius + "--radii - --count"),
            "query,count\n0,5\n1,0\n2,1\n");
  EXPECT_THAT(Err(radius), HasSubstr("-r"));
  EXPECT_THAT(Err(radius + "-r -1"), HasSubstr("radius"));
  EXPECT_THAT(Err(radius + "-r 5km"), HasSubstr("not a number"));
}

TEST_P(QueryCommandTest, APrintedDistanceFindsItsPoint) {
  folder().Write("one.csv", "1,1,1\n");
  const std::string hit = "query,id,distance\n0,0,1.7320508075688772\n";
  EXPECT_EQ(Out("echo 0,0,0 | vernier knn one.csv - -k 1"), hit);
  EXPECT_EQ(Out("echo 0,0,0 | vernier radius one.csv - -r 1.7320508075688772"), hit);
  EXPECT_EQ(Out("echo 0,0,0 | vernier radius one.csv - -r 1.732050807568877"),
            "query,id,distance\n");
}

TEST_P(QueryCommandTest, LayoutAndPrecisionSurviveTheFile) {
  folder().Write("f.npy", Npy("<f4", "(2, 3)", BytesOf<float>({1, 4, 2, 6, 3, 3}), true));
  EXPECT_EQ(Out("vernier matrix f.npy"), "0,5\n5,0\n");
  folder().Write("d.npy", Npy("<f8", "(2, 1)", BytesOf<double>({16777216, 16777217})));
  EXPECT_EQ(Out("vernier load d d.npy && vernier matrix d"), "0,1\n1,0\n");
  EXPECT_EQ(Out("printf '16777216\\n16777217\\n' | vernier matrix - --dtype float32"),
            "0,1\n1,0\n");
}

TEST_P(QueryCommandTest, PlacesMeetWhateverTheOrderOfTheirColumns) {
  folder().Write("places.csv", "name,Longitude,Latitude\neast,179.75,0\n");
  Out("vernier load places places.csv --metric haversine");
  EXPECT_THAT(Out("printf 'lat;lon\\n0;-179,75\\n' | vernier knn places - -k 1"),
              HasSubstr("0,0,55597.54011"));
  EXPECT_THAT(Err("printf 'x,y\\n10,20\\n' | vernier knn places - -k 1"),
              HasSubstr("latitude and then longitude"));
}

TEST_P(QueryCommandTest, AFileGetsABoxThroughASetThatDoesNotStay) {
  folder().Write("ring.csv", "9.5\n2\n10\n-0.25\n");
  EXPECT_EQ(Out("echo 0.5 | vernier knn ring.csv - -k 4 --box 10"),
            "query,id,distance\n0,2,0.5\n0,3,0.75\n0,0,1\n0,1,1.5\n");
  Err("vernier knn ring.csv -k 0 --box 10");
  EXPECT_THAT(Out("vernier list"), Not(HasSubstr("temporary")));
  EXPECT_THAT(Err("vernier knn ties -k 1 --box 10"), HasSubstr("fixed when it is loaded"));
}

TEST_P(QueryCommandTest, CleansUpWhenCutShort) {
  Out("seq 100000 >long.txt");
  const Outcome piped = Run("vernier matrix long.txt --box 0 | head -c 6; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(piped.out, "0,1,2,");
  EXPECT_EQ(piped.err, "");
  EXPECT_EQ(piped.status, 141);

  // The first byte shows that the query has begun, and the unread pipe keeps it from ending.
  EXPECT_EQ(Run("mkfifo pipe; vernier matrix long.txt --box 0 >pipe & exec 3<pipe\n"
                "head -c 1 <&3; kill $!; wait $!")
                .status,
            143);
  EXPECT_THAT(Out("vernier list"), Not(HasSubstr("temporary")));
}

TEST_P(QueryCommandTest, WritesArrays) {
  Out("vernier matrix ties origin.csv --ids 4,0 --dtype float32 -o m.npy");
  const Points matrix = ReadPoints(folder().path() / "m.npy").value().points;
  EXPECT_EQ(matrix.type(), DataType::kFloat32);
  EXPECT_EQ(RowsOf(matrix), (Rows{{1, 5}}));

  Out("vernier knn ties origin.csv -k 1 -o k.npy");
  const std::string array = folder().Read("k.npy");
  EXPECT_THAT(array, HasSubstr("[('query', '<i8'), ('id', '<i8'), ('distance', '<f8')]"));
  EXPECT_THAT(array, EndsWith("\n" + BytesOf<int64_t>({0, 4}) + BytesOf<double>({1})));
  EXPECT_THAT(array, HasSubstr(" 1,)"));
}

TEST_P(QueryCommandTest, AnOutputFileIsWholeOrUntouched) {
  folder().Write("out.csv", "old");
  Err("vernier knn ties -k 0 -o out.csv");
  EXPECT_EQ(Out("cat out.csv*"), "old");
  EXPECT_EQ(Out("vernier knn ties origin.csv -k 1 -o origin.csv && cat origin.csv*"),
            "query,id,distance\n0,4,1\n");
  EXPECT_THAT(Err("vernier matrix ties -o absent/m.csv"),
              HasSubstr("cannot write to absent/m.csv"));
  EXPECT_THAT(Err("vernier matrix ties >/dev/full"), HasSubstr("No space left"));
}

TEST_P(QueryCommandTest, MatrixPairsRowsAndGivesSimilarities) {
  EXPECT_EQ(Out("vernier matrix ties origin.csv --ids 4,1 --metric l1 --similarity"),
            "0.5,0.125\n");
  EXPECT_EQ(Out("vernier matrix ties --ids 0,1 --query-ids 4,1 --paired"), "4\n0\n");
  EXPECT_THAT(Err("vernier matrix ties origin.csv --paired"), HasSubstr("as many"));
  EXPECT_THAT(Err("vernier matrix ties --metric dot --similarity"), HasSubstr("dot"));
  // Both files are too large to go with a request.
  EXPECT_EQ(
      Out("seq 1100000 >a; seq 2 1100001 >b; vernier matrix a b --columns 1 --paired | uniq -c |"
          "tr -d ' '; vernier list | wc -l"),
      "11000001\n2\n");
}

TEST_P(QueryCommandTest, ReduceTakesItsFlags) {
  EXPECT_EQ(Out("vernier reduce ties origin.csv --op sum"), "sum\n21\n");
  EXPECT_EQ(Out("vernier reduce ties.csv origin.csv --op mean -k 2 --per-query"),
            "query,mean\n0,3\n");
  EXPECT_EQ(Out("vernier reduce ties --op max --metric manhattan"), "query,id,distance\n0,3,12\n");
  EXPECT_EQ(Out("vernier reduce ties --op min --exclude-self --per-query --query-ids 4,0"),
            "query,id,distance\n4,0,4\n0,4,4\n");
  EXPECT_EQ(Out("vernier reduce ties --op count --radii 4,0,inf"),
            "radius,count\n4,7\n0,5\ninf,25\n");
  EXPECT_EQ(Out("vernier reduce origin.csv --op mean --exclude-self"), "mean\n");
  EXPECT_THAT(Err("vernier reduce ties --op count"), HasSubstr("--radii"));
  EXPECT_THAT(Err("vernier reduce ties --op sum --radii 1"), HasSubstr("--op count"));
  EXPECT_THAT(Err("vernier reduce ties --op median", 2), HasSubstr("mean"));
}

TEST_P(QueryCommandTest, FittedMetricsAreGivenOrEstimatedFromTheSet) {
  folder().Write("fit.csv", "-2,4\n0,0\n2,-4\n");
  folder().Write("inverse.csv", "4,0\n0,0.25\n");
  const std::string from_corner = " - -k 1 --ids 1 <<<6,16";
  EXPECT_THAT(Out("vernier knn --metric seuclidean fit.csv" + from_corner), EndsWith("0,1,5\n"));
  EXPECT_THAT(Out("vernier matrix fit.csv origin.csv --metric seuclidean"), HasSubstr("1.414"));

  Out("vernier load fit fit.csv --metric seuclidean,mahalanobis --inverse-covariance inverse.csv");
  Out("vernier load fit ties.csv --append --metric seuclidean,mahalanobis");
  EXPECT_THAT(Out("vernier describe fit"),
              HasSubstr("variances: 4,16\ninverse covariance: 4,0,0,0.25\n"));
  EXPECT_THAT(Out("vernier knn fit" + from_corner), EndsWith("0,1,5\n"));
  EXPECT_THAT(Out("vernier knn --metric mahalanobis fit - -k 1 --ids 1 <<<1.5,8"),
              EndsWith(",5\n"));
  EXPECT_THAT(Out("vernier knn --metric seuclidean --variances 1,4 fit" + from_corner),
              EndsWith("0,1,10\n"));

  EXPECT_THAT(Err("vernier knn ties -k 1 --metric seuclidean"), HasSubstr("variances"));
  EXPECT_THAT(Err("vernier knn ties -k 1 --variances 1,1"), HasSubstr("--metric seuclidean"));
  EXPECT_THAT(
      Err("vernier load fit fit.csv --append --metric seuclidean,mahalanobis --variances 1,1"),
      HasSubstr("other parameters"));
}

TEST_P(QueryCommandTest, WholeNumbersAreDecimal) {
  folder().Write("line.csv", "0.5\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n");
  EXPECT_THAT(Out("vernier knn line.csv - -k 010 --priority low <<<0"), EndsWith("0,9,9\n"));
  EXPECT_THAT(Out("vernier radius line.csv - -r 99 --limit 09 <<<0"), EndsWith("0,8,8,12\n"));
  EXPECT_THAT(Err("vernier knn line.csv -k 0x10", 2), HasSubstr("whole number"));
}

}  // namespace
}  // namespace vernier::test
