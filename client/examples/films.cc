// Recommends films to a user from a list of ratings, whose first three columns are user, film and
// rating. A film's score is the sum of its ratings by the most similar users, each weighted by that
// similarity. Prints "film score" for the best that the user has not rated.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "client/client.h"
#include "client/io/read.h"
#include "example.h"

namespace {

constexpr const char* kSet = "example-viewers";
constexpr int kPeers = 20;
constexpr int kFilms = 5;

absl::Status Recommend(const vernier::Client& client, const Arguments& arguments) {
  // A row for each user and a column for each film, with 0 where unrated.
  const auto users =
      vernier::ReadPoints(arguments[0], {.pivot = {"1", "2", "3"}, .text_ids = true});
  if (!users.ok()) return users.status();
  const vernier::Points& ratings = users->points;
  const int64_t user =
      std::ranges::find(users->string_ids, arguments[1]) - users->string_ids.begin();
  if (user == ratings.rows()) return absl::NotFoundError("That user has rated nothing.");

  client.DeleteSet(kSet).IgnoreError();  // An earlier run may have left it.
  const auto created = client.CreateSet(kSet, {.dimension = ratings.dimension(),
                                               .metrics = {{.kind = vernier::MetricKind::kCosine}},
                                               .ephemeral = true});
  if (!created.ok()) return created.status();
  const auto written = client.Write(kSet, ratings);  // Row i gets the id i.
  if (!written.ok()) return written.status();

  const vernier::IdList asking = {user};
  const auto found =
      client.NearestTable(kSet, vernier::Subset{kSet, asking}, {.k = kPeers, .exclude_self = true});
  if (!found.ok()) return found.status();
  const vernier::NeighborList peers = (*found)[0];

  std::multimap<double, std::string, std::greater<>> ranking;
  for (int64_t film = 0; film < ratings.dimension(); ++film) {
    double score = 0;
    for (size_t i = 0; i < peers.size(); ++i) {
      score += (1 - peers.distances[i]) * ratings.At(peers.ids[i], film);
    }
    if (score > 0 && ratings.At(user, film) == 0) ranking.emplace(score, users->names[film]);
  }
  for (const auto& [score, film] : ranking | std::views::take(kFilms)) {
    std::cout << film << ' ' << score << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return RunExample(argc, argv, {"RATINGS", "USER"}, Recommend); }
