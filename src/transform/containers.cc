#include <algorithm>
#include <numeric>

#include "transform/types.h"

namespace headrace::transforms {
namespace {

// A list inside a list is one step.
Type<TransformList> steps() {
  Type<TransformPtr> step{"Any", "", nullptr, [](const Argument& argument) {
                            std::optional<TransformPtr> result;
                            const auto* one = std::get_if<TransformPtr>(&argument.value);
                            if (one != nullptr && *one) result = *one;
                            if (std::holds_alternative<Argument::List>(argument.value))
                              result = make_transform("Compose", {{"transforms", argument}});
                            return result;
                          }};
  Type<TransformList> type = types::list(step);
  type.annotation = "Sequence[Any]";
  type.takes = "a list of native transforms, or of lists of them";
  return type;
}

Transform::Traits traits_of(const Declaration& d, const TransformList& list, bool varies) {
  Transform::Traits all{.cacheable = !varies};
  std::optional<Transform::Level> level;
  for (const TransformPtr& each : list) {
    d.require(each->views.empty(), "it cannot hold Views");
    if (each->traits.level == Transform::Level::kAny) continue;
    d.require(each->traits.level == level.value_or(each->traits.level),
              "it cannot hold transforms of both images and batches");
    level = each->traits.level;
    all.cacheable &= each->traits.cacheable;
    all.moves |= each->traits.moves;
    all.needs_boxes |= each->traits.needs_boxes;
  }
  all.level = level.value_or(Transform::Level::kAny);
  return all;
}

void run_all(const TransformList& list, const Subject& subject, Random& random) {
  for (const TransformPtr& each : list) each->run(subject, Random(random.bits()));
}

// For a rehearsal. The image may have another size when these steps really come.
void try_on_copy(const TransformList& list, const Subject& subject, Random random) {
  ImagePlan image = *subject.image;
  try {
    run_all(list, {&image, nullptr, subject.epoch, true}, random);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
  }
}

// A rehearsal first tries each on a copy.
void run_one(const TransformList& list, size_t chosen, const Subject& subject, Random& random) {
  for (size_t i = 0; subject.rehearsal && i < list.size(); ++i) {
    if (subject.image != nullptr) {
      try_on_copy({list[i]}, subject, random);
    } else {
      std::vector<ValueColumn> columns = subject.batch->columns;
      BatchWork batch{columns, subject.batch->schema, subject.batch->per_object,
                      subject.batch->planar};
      list[i]->run({nullptr, &batch, subject.epoch, true}, random);
    }
  }
  list[chosen]->run(subject, Random(random.bits()));
}

void compose(Declaration& d) {
  d.about("Applies each in turn. It is the same as a list, and may hold Python callables too.");
  const TransformList list = d("transforms", steps());
  d.runs(traits_of(d, list, false),
         [=](const Subject& subject, Random& random) { run_all(list, subject, random); });
}

void random_apply(Declaration& d) {
  d.about("Applies all in turn, or none.");
  const TransformList list = d("transforms", steps());
  const double p = probability(d);
  d.runs(traits_of(d, list, true), [=](const Subject& subject, Random& random) {
    if (random.chance(p) || (subject.rehearsal && p > 0)) run_all(list, subject, random);
  });
}

void random_choice(Declaration& d) {
  d.about("Applies one, chosen with the weights `p`.");
  const TransformList list = d("transforms", steps());
  std::vector<double> sums = d("p", types::optional(types::list(types::number({0}))), kNone)
                                 .value_or(std::vector(list.size(), 1.0));
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  d.require(sums.size() == list.size(), "p must have a weight for each transform");
  d.require(!sums.empty() && sums.back() > 0, "there is nothing to choose");
  d.runs(traits_of(d, list, true), [=](const Subject& subject, Random& random) {
    const auto chosen =
        std::upper_bound(sums.begin(), sums.end() - 1, random.uniform(0, sums.back()));
    run_one(list, chosen - sums.begin(), subject, random);
  });
}

void random_order(Declaration& d) {
  d.about("Applies all, in random order.");
  const TransformList list = d("transforms", steps());
  d.runs(traits_of(d, list, true), [=](const Subject& subject, Random& random) {
    TransformList order = list;
    // A rehearsal also tries them backwards, so each has come before each other.
    for (size_t i = order.size(); i > 1 && !subject.rehearsal; --i)
      std::swap(order[i - 1], order[random.below(i)]);
    if (subject.rehearsal && subject.image != nullptr)
      try_on_copy({list.rbegin(), list.rend()}, subject, random);
    run_all(order, subject, random);
  });
}

void by_epoch(Declaration& d) {
  d.about(
      "Applies the transform, or the list, of the latest epoch that has come: "
      "`ByEpoch({0: Resize(160), 60: Resize(224)})`.");
  using Schedule = std::map<int64_t, TransformPtr>;
  const auto read = [](const Argument& argument) -> std::optional<Schedule> {
    Schedule schedule;
    for (const Argument& entry : types::items_in(argument)) {
      const std::span<const Argument> two = types::items_in(entry);
      if (two.size() != 2) return std::nullopt;
      const std::optional<int64_t> epoch = types::integer(0, INT64_MAX).read(two[0]);
      const std::optional<TransformList> step = steps().read(Argument::List(1, two[1]));
      if (!epoch || !step) return std::nullopt;
      schedule[*epoch] = step->front();
    }
    return schedule.contains(0) ? std::optional(schedule) : std::nullopt;
  };
  const Type<Schedule> type{
      "Mapping[int, Any]", "a dict of native transforms by epoch, from 0 on", {}, read};
  std::vector<int64_t> epochs;
  TransformList list;
  for (const auto& [epoch, step] : d("schedule", type)) {
    epochs.push_back(epoch);
    list.push_back(step);
  }
  d.runs(traits_of(d, list, true), [=](const Subject& subject, Random& random) {
    run_one(list, std::ranges::upper_bound(epochs, subject.epoch) - epochs.begin() - 1, subject,
            random);
  });
}

void views(Declaration& d) {
  d.about(
      "Makes several images from one decoding, one for each of its lists. The column becomes a "
      "list with a batch for each view, and so do those that follow the image.");
  const TransformList list = d("transforms", steps());
  Transform::Traits traits = traits_of(d, list, true);
  d.require(!list.empty() && traits.level != Transform::Level::kBatch,
            "it needs a list of image transforms for each view");
  traits.level = Transform::Level::kImage;
  d.runs(traits, {}, list);
}

}  // namespace

Family containers() {
  return {"Containers",
          {{"Compose", compose},
           {"RandomApply", random_apply},
           {"RandomChoice", random_choice},
           {"RandomOrder", random_order},
           {"ByEpoch", by_epoch},
           {"Views", views}}};
}

}  // namespace headrace::transforms
