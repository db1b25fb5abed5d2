#include "kernels/cpu/lines.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>

#include "kernels/cpu/launch.h"
#include "kernels/cpu/measure.h"
#include "kernels/memory.h"
#include "kernels/metric/score.h"

namespace vernier::kernels {
namespace {

constexpr int kMaxPanelColumns = 512;
constexpr int kTaskMembers = 512;  // Enough to repay the staging of a panel.

// Runs body(team) with the team that ForEachRow would pick.
template <typename Body>
void WithTeam(int dim, const Body& body) {
  Vectorized([&] { dim > kShortRow ? body(LaneLoop{}) : body(Solo{}); });
}

// Calls `body` with a function from an axis to the value there that Measure takes.
template <typename Team, typename T, typename Body>
void WithMeasured(Team team, const Formula& formula, const T* row, int dim, const Body& body) {
  if (formula.fold != Fold::kJensenShannon) return WithTransformed(team, formula, row, dim, body);
  const Frame frame = ShareFrame(team, dim, [&](int axis) { return double{row[axis]}; });
  body([&](int axis) { return frame(row[axis]); });
}

// The members' shares, if Measure takes those in place of the batch's queries.
Array<double> SharesOfMembers(CpuDevice& device, const PairBlock& block) {
  if (block.batch.formula.fold != Fold::kJensenShannon) return {};
  const int width = block.batch.width;
  Array<double> shares(device, int64_t{block.members.size} * width);
  ForEachRow(device, block.members.size, width, [&](auto team, int64_t member) {
    const double* query = block.Query(member);
    const Frame frame = ShareFrame(team, width, [&](int axis) { return query[axis]; });
    std::transform(query, query + width, shares.data() + member * width, frame);
  });
  return shares;
}

// Some members against one panel.
struct Task {
  const PairBlock& block;
  absl::FunctionRef<void(const Line&)> take;
  double* matrix;  // May be null.
  int64_t first_member;
  int64_t end_member;
  int32_t first_column;
  int columns;

  void Score() const {
    double distances[kMaxPanelColumns];
    for (int64_t member = first_member; member < end_member; ++member) {
      const Line line{member, first_column, std::span(distances).first(columns)};
      ScoreLine(block, line);
      take(line);
    }
  }

  void Measure(const double* shares) const {
    const int width = block.batch.width;
    const auto strips = static_cast<int>(CeilDiv(columns, kStripColumns));
    const auto axes = std::make_unique_for_overwrite<StripAxis[]>(int64_t{strips} * width);
    WithType(block.points.type, [&]<typename T>(T) { Stage<T>(axes.get()); });
    const Panel panel{axes.get(), strips, width};

    for (int64_t member = first_member; member < end_member; member += kLinesAtOnce) {
      const auto count = static_cast<int>(std::min<int64_t>(end_member - member, kLinesAtOnce));
      const double* queries[kLinesAtOnce];
      for (int i = 0; i < count; ++i) {
        queries[i] = shares != nullptr ? shares + (member + i) * width : block.Query(member + i);
      }
      alignas(64) double distances[kLinesAtOnce * kMaxPanelColumns];
      const bool in_place =
          matrix != nullptr && count == kLinesAtOnce && columns % kStripColumns == 0;
      const LineRoom room =
          in_place ? LineRoom{matrix + member * block.columns() + first_column, block.columns()}
                   : LineRoom{distances, strips * kStripColumns};
      const bool sure =
          kernels::Measure(block.batch.formula, std::span(queries).first(count), panel, room);
      if (sure && in_place) continue;
      for (int i = 0; i < count; ++i) {
        const Line line{member + i, first_column, std::span(room.first + i * room.stride, columns)};
        if (!sure) ScoreDoubtful(line);
        take(line);
      }
    }
  }

  // The last strip is filled with copies of the last column.
  template <typename T>
  void Stage(StripAxis* axes) const {
    const int width = block.batch.width;
    const PointsView points = block.points;
    const Formula formula = block.batch.formula;
    WithTeam(points.dim, [&](auto team) {
      for (int column = 0; column < RoundUp(columns, kStripColumns); ++column) {
        const T* row = points.Row<T>(block.RowAt(0, first_column + std::min(column, columns - 1)));
        StripAxis* strip = axes + column / kStripColumns * width;
        WithMeasured(team, formula, row, points.dim, [&](const auto& value) {
          for (int axis = 0; axis < width; ++axis) {
            strip[axis].of[column % kStripColumns] = value(axis);
          }
        });
      }
    });
  }

  void ScoreDoubtful(const Line& line) const {
    for (int i = 0; i < columns; ++i) {
      if (!std::isnan(line.distances[i])) continue;
      ScoreLine(block, {line.member, first_column + i, line.distances.subspan(i, 1)});
    }
  }
};

}  // namespace

// Narrow rows make wide panels, which still fit the first level of cache.
int PanelColumns(int width) { return std::clamp(2048 / width / 64 * 64, 64, kMaxPanelColumns); }

void ForEachLine(CpuDevice& device, const PairBlock& block,
                 absl::FunctionRef<void(const Line&)> take) {
  ForEachLine(device, block, nullptr, take);
}

void ForEachLine(CpuDevice& device, const PairBlock& block,
                 double* matrix,  // NOLINT(readability-non-const-parameter)
                 absl::FunctionRef<void(const Line&)> take) {
  const bool measured = block.rough && CanMeasure(block.batch.formula, block.batch.width);
  const Array<double> shares = measured ? SharesOfMembers(device, block) : Array<double>();
  const int columns = PanelColumns(block.batch.width);
  const int64_t panels = CeilDiv(block.columns(), columns);
  // With few panels, the threads have to share out the members.
  const int members = panels >= 64 ? kTaskMembers : kTaskMembers / 8;
  tbb::parallel_for(int64_t{0}, CeilDiv(block.members.size, members) * panels, [&](int64_t i) {
    const int64_t member = i / panels * members;
    const auto column = static_cast<int32_t>(i % panels * columns);
    const Task task{.block = block,
                    .take = take,
                    .matrix = matrix,
                    .first_member = member,
                    .end_member = std::min<int64_t>(member + members, block.members.size),
                    .first_column = column,
                    .columns = std::min(columns, block.columns() - column)};
    measured ? task.Measure(shares.data()) : task.Score();
  });
}

void ScoreLine(const PairBlock& block, const Line& line) {
  const Formula formula = block.batch.formula;
  const PointsView points = block.points;
  const double* query = block.Query(line.member);
  WithTeam(points.dim, [&](auto team) {
    WithType(points.type, [&]<typename T>(T) {
      for (int i = 0; i < std::ssize(line.distances); ++i) {
        const T* row = points.Row<T>(block.RowAt(line.member, line.first_column + i));
        line.distances[i] = Score(team, formula, query, row, points.dim);
      }
    });
  });
}

}  // namespace vernier::kernels
