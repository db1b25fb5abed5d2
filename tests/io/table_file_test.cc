// Reading text tables as people save them.
#include <string>
#include <vector>

#include "client/io/read.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/files.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

absl::StatusOr<PointFile> Parse(const std::string& text, const ReadOptions& options = {},
                                const std::string& name = "table.csv") {
  return ReadPoints(Scratch().Write(name, text), options);
}

Rows Read(const std::string& text, const ReadOptions& options = {},
          const std::string& name = "table.csv") {
  const auto file = Parse(text, options, name);
  EXPECT_TRUE(file.ok()) << file.status();
  return file.ok() ? RowsOf(file->points) : Rows();
}

std::string Refusal(const std::string& text, const ReadOptions& options = {}) {
  const absl::Status status = Parse(text, options).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << status << " for\n" << text;
  return std::string(status.message());
}

TEST(TableFileTest, SaysWhenRowsWithNoValuesShiftTheIds) {
  EXPECT_THAT(Parse("1,1\n,\n5,5\n,\n7,7\n").value().notes, ElementsAre(HasSubstr("line 2; ids")));
  EXPECT_THAT(Parse("1,1\n\n5,5\n,\n").value().notes, IsEmpty());
}

TEST(TableFileTest, ANameFindsItsColumnHoweverItsWordsAreJoined) {
  EXPECT_EQ(Read("User Id,movie_id\n1,2\n", {.columns = {"movieId", "user-id"}}), (Rows{{2, 1}}));
  EXPECT_EQ(Read("a_b,ab\n1,2\n", {.columns = {"AB"}}), Rows{{2}});
  EXPECT_EQ(Read("a,12\n1,2\n", {.columns = {"1-2"}, .header = true}), (Rows{{1, 2}}));
}

TEST(TableFileTest, EveryWayToSaveATableGivesTheSamePoints) {
  for (const char* text : {
           "1.5,-2\n30,4.25\n",
           "1.5,-2\r\n30,4.25",
           "1.5,-2\r30,4.25\r",
           "\ufeff1.5,-2\n30,4.25\n",
           "1.5;-2\n30;4.25\n",
           "1,5;-2\n30;4,25\n",
           "1,5\t-2\n30\t4,25\n",
           "1.5|-2\n30|4.25\n",
           "1.5::-2\n30::4.25\n",
           "at::x::y\n12:30::1.5::-2\n:1::30::4.25\n",
           "  1.5   -2 \n\t30  4.25\n",
           "1.5, -2\n30 , 4.25\n",
           "\"1.5\",\"-2\"\n\"30\", \"4.25\"\n",
           "+15e-1,-2.\n3E1,4.250\n",
           "\n1.5,-2,\n   \n,,\n30,4.25,\n,,\n\n",
           "# made by hand, in 2 minutes\n1.5 -2\n#\n# half way\n30 4.25\n",
           "#made in 2021\n1.5,-2\n% half way\n// nearly there\n#the end\n30,4.25\n",
           "```csv\nx,y\n1.5,-2\n30,4.25\n```\n",
           "Rows,2\nx,y\n1.5,-2\n30,4.25\n",
           "Author,Bo\nExported,2021-07-04\n\nname,a,b\nAnn,1.5,-2\nBo,30,4.25\n",
           "Survey of 2021\nx y\n1.5 -2\n30 4.25\n",
           "\"1,5\",-2\n30,\"4,25\"\n",
           "1,5;\u22122\n30;4,25\n",
           "id,0,1\n7,1.5,-2\n3,30,4.25\n",
           "a,b\n1.5,-2\n30,4.25\n",
           " Y , X \n-2,1.5\n4.25,30\n",
           "//X,Y\n1.5,-2\n30,4.25\n",
           "# id y x\n7 -2 1.5\n3 4.25 30\n",
           "Y (m),weight,X (m)\n-2,9,1.5\n4.25,9,30\n",
           "Survey of the north field,,\n\ny,note,x\nm,,m\n-2,ok,1.5\n4.25,,30\n",
           "sep=;\nx;y\n1.5;-2\n30;4.25\n",
           "name,x,y\n\"Hall, \"\"A\"\"\nEast\",1.5,-2\n\"B\" wing 1 2 3,30,4.25\n",
           "name,a,b\nAnn,1.5,-2\nBo,30,4.25\n",
           "userId,a,b\n7,1.5,-2\n3,30,4.25\n",
           ",0,1\n0,1.5,-2\n1,30,4.25\n",
           "Unnamed: 0,a,b\n0,1.5,-2\n1,30,4.25\n",
           "zip,Longitude,LAT\n00501,-2,1.5\n00544,4.25,30\n",
           "pickup_lng,pickup_lat\n-2,1.5\n4.25,30\n",
       }) {
    EXPECT_EQ(Read(text), (Rows{{1.5, -2}, {30, 4.25}})) << text;
  }
}

TEST(TableFileTest, KeepsEveryDigit) {
  EXPECT_EQ(Read("16777217\n0.1\n5648349.895035\n1.7976931348623157e308\n"),
            (Rows{{16777217}, {0.1}, {5648349.895035}, {1.7976931348623157e308}}));
}

TEST(TableFileTest, SaysWhatItChose) {
  EXPECT_THAT(Parse("1,2\n")->notes, IsEmpty());
  EXPECT_THAT(
      Parse("Title\nRed,Y,X\n1,2,3\n")->notes,
      ElementsAre("skipped the text on line 1", "took the columns \"X\", \"Y\"; left out \"Red\""));
  EXPECT_THAT(Parse("1,2\n", {.geographic = true})->notes,
              ElementsAre("took the columns 1, 2 as latitude and longitude"));
  EXPECT_THAT(Parse("lat,lon\n1,2\n")->notes, ::testing::Contains(HasSubstr("--metric haversine")));
}

TEST(TableFileTest, AnXyzFileStartsWithItsCoordinates) {
  EXPECT_EQ(Read("1 2 3 255 0 0\n", {}, "cloud.XYZ"), (Rows{{1, 2, 3}}));
  EXPECT_EQ(Read("1 2 3 255 0 0\n", {}, "cloud.txt"), (Rows{{1, 2, 3, 255, 0, 0}}));
}

TEST(TableFileTest, PicksColumnsByNameOrPosition) {
  const std::string text = "id,Alpha,beta (kg),beta2\n7,1,2,3\n";
  EXPECT_EQ(Read(text, {.columns = {"BETA", "alpha"}}), (Rows{{2, 1}}));
  EXPECT_EQ(Read(text, {.columns = {"3-4", "id"}}), (Rows{{2, 3, 7}}));
  EXPECT_EQ(Read(text, {.columns = {"all"}}), (Rows{{7, 1, 2, 3}}));
  EXPECT_THAT(Refusal(text, {.columns = {"gamma"}}), HasSubstr("the columns are id, Alpha,"));
  for (const char* column : {"0", "3", "2-1", "1-3", "x"}) {
    EXPECT_THAT(Refusal("1,2\n", {.columns = {column}}), HasSubstr("the columns are 1 to 2"));
  }
  EXPECT_THAT(Refusal("a,a\n1,2\n", {.columns = {"a"}}), HasSubstr("2 columns are named"));
}

TEST(TableFileTest, NeverTakesAnIndexForACoordinate) {
  const std::string text = "0,5,6\n1,7,8\n2,9,4\n";
  EXPECT_THAT(Refusal(text), HasSubstr("column 1 counts upwards"));
  EXPECT_THAT(Refusal("101 5.5\n107 7.5\n230 9.5\n"), HasSubstr("--columns 2-2"));
  EXPECT_THAT(Refusal("sample,a\n1,5\n2,7\n3,9\n"), HasSubstr("counts upwards"));
  EXPECT_EQ(Read(text, {.columns = {"2-3"}}), (Rows{{5, 6}, {7, 8}, {9, 4}}));
  EXPECT_EQ(Read(text, {.dimension = 3}), (Rows{{0, 5, 6}, {1, 7, 8}, {2, 9, 4}}));
  EXPECT_EQ(Read("0\n1\n2\n"), (Rows{{0}, {1}, {2}}));
}

TEST(TableFileTest, NeverSwapsLatitudeAndLongitude) {
  const ReadOptions geographic = {.geographic = true};
  EXPECT_EQ(Read("x,y,lon,lat\n1,2,3,4\n", geographic), (Rows{{4, 3}}));
  EXPECT_THAT(Refusal("x,y\n3,4\n", geographic), HasSubstr("latitude and then longitude"));
  EXPECT_THAT(Refusal("lon,lat\n3,4\n", {.columns = {"lon", "lat"}, .geographic = true}),
              HasSubstr("latitude and then longitude"));
  EXPECT_THAT(Refusal("longitude,lattitude\n3,4\n"), HasSubstr("only one of"));
  EXPECT_THAT(Refusal("x,y,lon,lat\n1,2,3,4\n"), HasSubstr("could each be coordinates"));
  EXPECT_THAT(Refusal("from_lat,from_lon,to_lat,to_lon\n1,2,3,4\n"), HasSubstr("--columns"));
}

TEST(TableFileTest, NamesTheLineAndColumnOfABadCell) {
  for (const std::string cell : {"", "NaN", "-inf", "1e999", "n/a", "#N/A", "#DIV/0!", "(4)", "4-",
                                 "4 kg", "0x10", "+-4", "\"1,23.5\""}) {
    EXPECT_THAT(Refusal("x,y\n1,2\n\n" + cell + ",5\n"), HasSubstr("line 4, column \"x\": "));
    EXPECT_THAT(Refusal(cell + ",5\n1,2\n"), HasSubstr("line 1, column 1: "));
  }
  EXPECT_THAT(Refusal("n/a,n/a\n1,2\n"), HasSubstr("line 1, column 1"));
  EXPECT_THAT(Refusal("a,b\n1 kg,2\n"), HasSubstr("line 2, column \"a\""));
  EXPECT_THAT(Refusal("n,x,y\n\"a\r\nb\",1,2\nc,3,?\n"), HasSubstr("line 4, column \"y\""));
}

TEST(TableFileTest, RefusesATableThatIsNotSquare) {
  std::string rows;
  for (int i = 0; i < 500; ++i) rows += "1,2\n";
  EXPECT_THAT(Refusal(rows + "1,2,3\n"), HasSubstr("line 501 has 3 columns, but line 1 has 2"));
  EXPECT_THAT(Refusal("x,y,z\n1,2\n"), HasSubstr("line 2 has 2 columns, but line 1 has 3"));
  EXPECT_THAT(Refusal("x,y\n7,1,2\n"), HasSubstr("line 2 has 3 columns, but line 1 has 2"));
  EXPECT_THAT(Refusal("n,x,y\na,1,2\n\"b,3,4\n"), HasSubstr("line 3: a quote is not closed"));
  EXPECT_THAT(Refusal("n,x,y\n\"a,1,2\n\"b,3,4\n"), HasSubstr("line 2: a quote is not closed"));
  EXPECT_THAT(Refusal("n,x,y\na,1,2\nTotal:,1,2\n"), HasSubstr("line 3 is labelled"));
  EXPECT_THAT(Refusal("x,y\n"), HasSubstr("no rows"));
}

TEST(TableFileTest, DoesNotGuessBetweenThousandsAndDecimals) {
  EXPECT_THAT(Refusal("7;1,234\n5;2,500\n"), HasSubstr("line 1: the comma in \"1,234\""));
  EXPECT_THAT(Refusal("1,234;2.5\n"), HasSubstr("may mark thousands"));
  EXPECT_THAT(Refusal("1,5;2\n1.234;3\n"), HasSubstr("line 2, column 1"));
  EXPECT_THAT(Refusal("665 187.5\t5 648 349.9\n"), HasSubstr("\"665 187.5\" is not"));
  EXPECT_EQ(Read("7;1,234\n", {.decimal = ','}), (Rows{{7, 1.234}}));
  EXPECT_EQ(Read("7;1,234\n5;0,500\n"), (Rows{{7, 1.234}, {5, 0.5}}));
}

TEST(TableFileTest, ReadsThousandsThatAreSetOffBeyondDoubt) {
  for (const char* text : {
           "\"-1,234.5\",\"2,000,000\"\n\"3,000\",0.25\n",
           "-1.234,5;2.000.000\n3.000;0,25\n",
           "-1'234.5;2'000'000\n3'000;0.25\n",
           "-1\u00a0234,5\t2\u202f000\u202f000\n3\u00a0000\t0,25\n",
       }) {
    EXPECT_EQ(Read(text), (Rows{{-1234.5, 2e6}, {3000, 0.25}})) << text;
  }
  EXPECT_THAT(Refusal("1.234;7\n5.678,9;7\n"), HasSubstr("line 2, column 1"));
  EXPECT_THAT(Refusal("1,234;7\n5,678.9;7\n"), HasSubstr("may mark thousands"));
  EXPECT_THAT(Refusal("1.5;7\n1,234;7\n"), HasSubstr("line 2, column 1"));
}

TEST(TableFileTest, BlanksMaySeparateDecimalCommas) {
  EXPECT_EQ(Read("x y\n1,5 -2,0\n30,0 4,25\n"), (Rows{{1.5, -2}, {30, 4.25}}));
}

TEST(TableFileTest, NeverTakesARowForATitle) {
  EXPECT_THAT(Refusal("a,1,2\nname,x,y\nb,3,4\n"), HasSubstr("line 1"));
  EXPECT_THAT(Refusal("name,a,b\nAnn,1,\nBo,x,y\nCy,1,2\n"), HasSubstr("line 2"));
  EXPECT_THAT(Refusal("word,0,1\nant,1.5,2.5\n", {.id_column = "1"}), HasSubstr("--header"));
  EXPECT_EQ(Read("tag,x,y\n#a,1,2\n#12,3,4\n"), (Rows{{1, 2}, {3, 4}}));
}

TEST(TableFileTest, IdsAreIntegersOnlyIfThatLosesNothing) {
  const ReadOptions options = {.id_column = "KEY"};
  const PointFile file = Parse("a,key\n1,9223372036854775807\n2,-5\n3,0\n", options).value();
  EXPECT_THAT(file.ids, ElementsAre(INT64_MAX, -5, 0));
  EXPECT_THAT(file.string_ids, IsEmpty());
  EXPECT_EQ(RowsOf(file.points), (Rows{{1}, {2}, {3}}));
  for (const std::string id : {"00501", "+5", "-0", "5.0", "1e3", "9223372036854775808",
                               "-9223372036854775808", "Zo\u00eb"}) {
    const PointFile text = Parse("a,key\n1,7\n2," + id + "\n", options).value();
    EXPECT_THAT(text.string_ids, ElementsAre("7", id));
    EXPECT_THAT(text.ids, IsEmpty());
  }
}

TEST(TableFileTest, IdsTakeTheKindThatIsAskedFor) {
  EXPECT_THAT(Parse("7,1.5\n", {.id_column = "1", .text_ids = true})->string_ids, ElementsAre("7"));
  EXPECT_THAT(Refusal("7,1.5\n07,2.5\n", {.id_column = "1", .text_ids = false}),
              HasSubstr("line 2, column 1: \"07\" is not a plain integer"));
}

TEST(TableFileTest, KeepsTheTextOfIdsAndLabels) {
  const ReadOptions options = {.id_column = "name", .label_column = "kind"};
  const PointFile file =
      Parse("name,kind,a\n\"Hall, \"\"A\"\"\",3,1\n5\"\" pipe,,2\n", options).value();
  EXPECT_THAT(file.string_ids, ElementsAre("Hall, \"A\"", "5\"\" pipe"));
  EXPECT_THAT(file.labels, ElementsAre("3", ""));
  EXPECT_EQ(RowsOf(file.points), (Rows{{1}, {2}}));
  EXPECT_THAT(Refusal("name,kind,a\nb,c,1\n,c,2\n", options),
              HasSubstr("line 3, column \"name\": the cell is empty"));
  for (const std::string bad : {"Zo\xeb", "\xc0\x80", "\xed\xa0\x80"}) {
    EXPECT_THAT(Refusal("name,kind,a\n" + bad + ",c,1\n", options), HasSubstr("not UTF-8"));
  }
}

TEST(TableFileTest, OptionsSettleWhatCannotBeFoundOut) {
  const std::string numbered = "0,1\n1.5,2.5\n";
  EXPECT_THAT(Refusal(numbered), HasSubstr("--header or --no-header"));
  EXPECT_EQ(Read(numbered, {.header = true}), (Rows{{1.5, 2.5}}));
  EXPECT_EQ(Read(numbered, {.header = false}), (Rows{{0, 1}, {1.5, 2.5}}));

  const std::string preamble = "1\nx,y,z\n1,2,3\n";
  EXPECT_THAT(Refusal(preamble), HasSubstr("--skip"));
  EXPECT_EQ(Read(preamble, {.skip = 1}), (Rows{{1, 2, 3}}));

  EXPECT_EQ(Read("1,5\n2,25\n", {.separator = ';'}), (Rows{{1.5}, {2.25}}));
}

}  // namespace
}  // namespace vernier::test
