// Which devices hold a segment, and which search a set.
#include "kernels/fleet/placement.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/random.h"

namespace vernier::kernels {
namespace {

using ::testing::ElementsAre;

Supply Rooms(std::vector<int64_t> rooms, int64_t replica_room = 1000) {
  return {std::move(rooms), replica_room, /*small=*/100};
}

TEST(PlacementTest, ASmallSegmentIsOnEveryDevice) {
  EXPECT_THAT(Place({640, 100}, Rooms({900, 200, 900})), ElementsAre(Stripe{0, 640, 0b111}));
}

TEST(PlacementTest, WithoutRoomForReplicasItGoesToTheEmptiest) {
  EXPECT_THAT(Place({640, 100}, Rooms({800, 900, 800}, 199)), ElementsAre(Stripe{0, 640, 0b010}));
  EXPECT_THAT(Place({640, 100}, Rooms({199, 800, 900})), ElementsAre(Stripe{0, 640, 0b100}));
}

TEST(PlacementTest, ABriefSegmentTakesItsTurnIfThereIsRoom) {
  EXPECT_THAT(Place({640, 100, 1}, Rooms({900, 200})), ElementsAre(Stripe{0, 640, 0b10}));
  EXPECT_THAT(Place({640, 100, 1}, Rooms({900, 199})), ElementsAre(Stripe{0, 640, 0b01}));
}

TEST(PlacementTest, ALargeSegmentIsCutEquallyWhileThereIsAmpleRoom) {
  EXPECT_THAT(Place({630, 101}, Rooms({900, 300})),
              ElementsAre(Stripe{0, 320, 0b01}, Stripe{320, 310, 0b10}));
}

TEST(PlacementTest, ShardsFollowTheRoomsOnceThoseAreTight) {
  EXPECT_THAT(Place({640, 1200}, Rooms({900, 0, 300})),
              ElementsAre(Stripe{0, 480, 0b001}, Stripe{480, 160, 0b100}));
  EXPECT_THAT(Place({640, 100}, Rooms({60, 60})),
              ElementsAre(Stripe{0, 320, 0b01}, Stripe{320, 320, 0b10}));
}

TEST(PlacementTest, AnyPlacementCoversTheRowsAndUsesNoDeviceTwice) {
  test::Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Supply supply = Rooms(std::vector<int64_t>(random.Pick({2, 3, 8, kMaxDevices})));
    for (int64_t& room : supply.rooms) room = random.OneIn(3) ? 0 : random.Below(1000);
    const int64_t rows = 1 + random.Below(random.Pick<int64_t>({40, 1000, 2'000'000'000}));
    int64_t end = 0;
    DeviceSet used = 0;
    for (const Stripe& stripe : Place({rows, random.Below(400)}, supply)) {
      ASSERT_EQ(stripe.first, end);
      ASSERT_EQ(stripe.first % kShardStep, 0);
      ASSERT_GT(stripe.rows, 0);
      ASSERT_NE(stripe.devices, 0);
      ASSERT_EQ(stripe.devices & used, 0);
      end += stripe.rows;
      used |= stripe.devices;
    }
    ASSERT_EQ(end, rows);
    ASSERT_EQ(used & ~FirstDevices(std::ssize(supply.rooms)), 0);
  }
}

TEST(DealTest, ReplicasMakeOneHandThatAnyDeviceCanTake) {
  EXPECT_THAT(Deal({{0b111, 0b111}}), ElementsAre(Hand{0b111, {0, 1}}));
}

TEST(DealTest, ReplicasRideWithAShard) {
  EXPECT_THAT(Deal({{0b111, 0b010, 0b100, 0b111, 0b100}}),
              ElementsAre(Hand{0b010, {0, 1, 3}}, Hand{0b100, {2, 4}}));
}

}  // namespace
}  // namespace vernier::kernels
