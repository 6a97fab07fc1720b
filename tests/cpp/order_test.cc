#include <gtest/gtest.h>

#include <map>
#include <set>

#include "headrace/error.h"
#include "order/deal.h"
#include "order/permutation.h"

namespace headrace {
namespace {

TEST(Permutation, HasEachValueOnce) {
  for (const int64_t size : {1, 2, 3, 63, 64, 65, 1000, 4097}) {
    const Permutation permutation(size, size);
    std::set<int64_t> seen;
    for (int64_t i = 0; i < size; ++i) seen.insert(permutation[i]);
    EXPECT_EQ(seen.size(), size);
    EXPECT_EQ(*seen.rbegin(), size - 1);
  }
}

TEST(Permutation, AllOrdersOfFiveAreEquallyLikely) {
  constexpr int kOrders = 120;
  constexpr int kEach = 200;
  std::map<int64_t, int> counts;
  for (uint64_t seed = 0; seed < uint64_t{kOrders} * kEach; ++seed) {
    const Permutation permutation(5, make_key({seed}));
    int64_t order = 0;
    for (int i = 0; i < 5; ++i) order = order * 5 + permutation[i];
    ++counts[order];
  }
  ASSERT_EQ(counts.size(), kOrders);
  double chi_square = 0;
  for (const auto& [order, count] : counts) chi_square += (count - kEach) * (count - kEach) / 200.0;
  EXPECT_LT(chi_square, 172);  // The 99.9th percentile for 119 degrees of freedom.
}

// Checks one world's deal of [0, size), and that dealing anew after any step changes nothing.
void check_deal(OrderOptions options, int64_t size) {
  std::vector<Deal> ranks;
  for (options.rank = 0; options.rank < options.world_size; ++options.rank) {
    ranks.emplace_back(options, 0, size);
  }
  int64_t position = 0;
  for (int64_t step = 0; step < ranks[0].steps(); ++step) {
    const int64_t start = position;
    for (options.rank = 0; options.rank < options.world_size; ++options.rank) {
      const Deal& deal = ranks[options.rank];
      ASSERT_GE(deal.steps(), ranks[0].steps() - (options.even_steps ? 0 : 1));
      ASSERT_LE(deal.steps(), ranks[0].steps());
      if (step == deal.steps()) continue;
      const Deal::Range batch = deal.batch(step);
      ASSERT_EQ(batch.begin, position);
      ASSERT_GE(batch.size(), options.drop_last ? options.batch_size : 1);
      ASSERT_LE(batch.size(), options.batch_size);
      position = batch.end;
      const Deal resumed(options, start, size);
      ASSERT_EQ(resumed.steps(), deal.steps() - step);
      ASSERT_EQ(resumed.batch(0).begin, batch.begin);
      ASSERT_EQ(resumed.batch(0).end, batch.end);
    }
    ASSERT_EQ(ranks[0].all_batches(step).end, position);
  }
  const int64_t dropped = options.drop_last ? size % (options.batch_size * options.world_size) : 0;
  ASSERT_EQ(position, size - dropped);
}

TEST(Deal, CoversEachPositionOnceInEvenStepsOrRefuses) {
  OrderOptions options;
  for (int64_t size = 0; size <= 70; ++size) {
    for (options.batch_size = 1; options.batch_size <= 6; ++options.batch_size) {
      for (options.world_size = 1; options.world_size <= 7; ++options.world_size) {
        for (int mode = 0; mode < 3; ++mode) {
          options.drop_last = mode == 1;
          options.even_steps = mode != 2;
          SCOPED_TRACE(::testing::Message() << size << " in batches of " << options.batch_size
                                            << " to " << options.world_size << ", mode " << mode);
          const int64_t world = options.world_size;
          const int64_t steps =
              (size + options.batch_size * world - 1) / (options.batch_size * world);
          if (mode == 0 && size < steps * world) {
            EXPECT_THROW(Deal(options, 0, size), Error);
          } else {
            check_deal(options, size);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace headrace
