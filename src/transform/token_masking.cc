#include <algorithm>

#include "base/numbers.h"
#include "transform/batch_columns.h"

namespace headrace::transforms {
namespace {

class TokenMasker {
 public:
  explicit TokenMasker(Declaration& d)
      : mask_(d("mask_token_id", token())),
        vocabulary_(d("vocab_size", types::integer(1, INT32_MAX))),
        special_(d("special_ids", types::list(token()))),
        chosen_(d("mlm_probability", types::number(types::kShare), 0.15)),
        masked_(d("mask_replace_prob", types::number(types::kShare), 0.8)),
        replaced_(d("random_replace_prob", types::number(types::kShare), 0.1)),
        column_(d("column", types::optional(types::text()), kNone)) {
    d.require(masked_ + replaced_ <= 1 + 1e-9, "the two ways to replace add up to more than 1");
    d.require(mask_ < vocabulary_, "mask_token_id must be less than vocab_size");
    std::ranges::sort(special_);
  }

  void operator()(const Subject& subject, Random& random) const {
    const BatchWork& batch = *subject.batch;
    ValueColumn* tokens = find_tokens(batch, column_);
    if (tokens == nullptr) fail_argument("it cannot tell which column has the tokens; pass column");
    ValueColumn labels{"labels", {}, {}};
    const auto prepare = [&](Value& ids, size_t rank) {
      if (!holds_integers(ids) || ids.shape.size() != rank)
        fail(subject.rehearsal ? ErrorKind::kInvalidArgument : ErrorKind::kBadData,
             "a row of '{}' is not a sequence of integers", tokens->name);
      ids = cast_numbers(ids, DType::kInt64);
      return Value::allocate(Value::Kind::kArray, DType::kInt64, ids.shape);
    };
    if (!tokens->is_list()) labels.stacked = prepare(tokens->stacked, 2);
    labels.list.reserve(tokens->list.size());
    for (Value& row : tokens->list) labels.list.push_back(prepare(row, 1));
    const ValueColumn* attention = find_column(batch, "attention_mask");
    for (int64_t i = 0; i < tokens->size(); ++i) {
      const Value row = (*tokens)[i];
      const Value seen =
          attention != nullptr ? cast_numbers((*attention)[i], DType::kInt64) : Value{};
      if (attention != nullptr && seen.shape != row.shape)
        fail_data("'attention_mask' is not as long as '{}'", tokens->name);
      mask_row({row.writable<int64_t>(), row.as<int64_t>().size()}, seen.as<int64_t>(),
               labels[i].writable<int64_t>(), Random(random.bits()));
    }
    add_column(batch, std::move(labels));
  }

 private:
  static Type<int64_t> token() { return types::integer(0, INT32_MAX); }

  void mask_row(std::span<int64_t> ids, std::span<const int64_t> seen, int64_t* labels,
                Random random) const {
    std::fill_n(labels, ids.size(), kIgnoredLabel);
    const auto threshold = static_cast<uint64_t>(chosen_ * 0x1p32);
    // Two tokens a draw. The chosen ones are listed first, since a branch would often be wrong.
    constexpr size_t kStretch = 256;
    std::array<uint32_t, kStretch + 1> places{};
    for (size_t begin = 0; begin < ids.size(); begin += kStretch) {
      size_t count = 0;
      for (uint32_t i = 0; i < std::min(kStretch, ids.size() - begin); i += 2) {
        const uint64_t bits = random.bits();
        places[count] = i;
        count += (bits & UINT32_MAX) < threshold ? 1 : 0;
        places[count] = i + 1;
        count += bits >> 32 < threshold ? 1 : 0;
      }
      Random choices(mix(random.bits()));
      for (const uint32_t place : std::span(places).first(count)) {
        const size_t i = begin + place;
        if (i >= ids.size() || (!seen.empty() && seen[i] == 0) ||
            std::ranges::binary_search(special_, ids[i])) {
          continue;
        }
        labels[i] = ids[i];
        const double fate = choices.uniform();
        if (fate < masked_ + replaced_)
          ids[i] = fate < masked_ ? mask_ : choices.below(vocabulary_);
      }
    }
  }

  int64_t mask_;
  int64_t vocabulary_;
  std::vector<int64_t> special_;
  double chosen_;
  double masked_;
  double replaced_;
  std::optional<std::string> column_;
};

void mask_tokens(Declaration& d) {
  d.about(
      "As for BERT: chooses tokens that are neither special nor padding, masks most, replaces some "
      "at random and keeps the rest. It adds \"labels\": the chosen tokens, and -100 elsewhere.");
  d.runs(kOfBatches, TokenMasker(d));
}

}  // namespace

Family token_masking() { return {"Batches", {{"MaskTokens", mask_tokens}}}; }

}  // namespace headrace::transforms
