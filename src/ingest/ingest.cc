// Rows go from the caller's thread, which reads the table, to one that downloads, to several that
// check and resize, and back to the caller's, which writes them in order.

#include "headrace/ingest.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "base/machine.h"
#include "base/waiting.h"
#include "dataset/row_scanner.h"
#include "ingest/downloader.h"
#include "writer/transaction.h"

namespace headrace {
namespace {

using namespace native;

// Rows wait for those before them, of which one may take until its time-out.
constexpr size_t kMaxWaitingRows = 50'000;
constexpr uint64_t kMaxWaitingBytes = uint64_t{1} << 30;

struct UrlRow : Download {
  std::vector<Value> values;  // By the schema.
  ImageFacts facts;
  uint64_t bytes = 0;  // That it counts as while it waits.
  bool finished = false;
};

class Ingest {
 public:
  Ingest(const Assembly::Ticket& assembly, const IngestOptions& options, const IngestCalls& calls)
      : assembly_(assembly), options_(options), calls_(calls), fitter_(false) {}
  Ingest(const Ingest&) = delete;
  Ingest& operator=(const Ingest&) = delete;

  ~Ingest() {
    stop({});
    for (std::thread& thread : threads_) thread.join();
  }

  void run() {
    start(&Ingest::download);
    for (int i = options_.threads > 0 ? options_.threads : usable_cores(); i > 0; --i)
      start(&Ingest::examine);
    for (read_ahead(); !part_sizes_.empty(); read_ahead()) write_part();
  }

 private:
  void start(void (Ingest::*work)()) {
    threads_.emplace_back([this, work] {
      try {
        (this->*work)();
      } catch (const std::exception&) {
        stop(std::current_exception());
      }
    });
  }

  void stop(const std::exception_ptr& error) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(stopped_, true)) error_ = error;
    downloaded_.notify_all();
    finished_.notify_all();
  }

  void read_ahead() {
    while (!table_ended_ && rows_.size() < kMaxWaitingRows) {
      const std::optional<Dataset> part = calls_.next();
      table_ended_ = !part;
      if (part) read_part(*part);
    }
  }

  void read_part(const Dataset& part) {
    const Schema& schema = assembly_.schema;
    std::vector<std::string> names;
    for (size_t i = 1; i < schema.size(); ++i) names.push_back(schema[i].name);
    const size_t url = std::ranges::find(names, options_.url_column) - names.begin() + 1;
    if (url == schema.size()) fail_argument("there is no column '{}'", options_.url_column);
    RowScanner scanner(part.select(names), 0, part.size());
    part_sizes_.push_back(part.size());
    for (int64_t i = 0; i < part.size(); ++i) {
      UrlRow& row = *rows_.emplace_back(std::make_unique<UrlRow>());
      row.number = read_rows_++;
      row.values.resize(1);
      for (const NamedValue& cell : scanner.read(i)) {
        fitter_.check(schema[row.values.size()], cell.value, row.facts);
        row.values.push_back(cell.value.copy());
      }
      row.aim_at(std::string(text_of(row.values[url].bytes)));
      row.finished = !row.reason.empty();
      const std::scoped_lock lock(mutex_);
      if (!row.finished) to_download_.push_back(&row);
    }
  }

  void download() {
    Downloader downloader(options_.download, [this](Download& done) {
      auto& row = static_cast<UrlRow&>(done);
      const std::scoped_lock lock(mutex_);
      waiting_bytes_ += row.bytes = row.body.size();
      to_examine_.push_back(&row);
      ++unexamined_;
      downloaded_.notify_one();
    });
    const uint64_t memory = std::min(kMaxWaitingBytes, usable_memory() / 8);
    for (std::unique_lock lock(mutex_); !stopped_; lock.lock()) {
      const std::vector<UrlRow*> added = std::exchange(to_download_, {});
      // With no room left, only the row that all others wait for may yet have to start.
      const bool stuck = writer_waits_ && unexamined_ == 0 && downloader.in_flight() == 0;
      const size_t most = waiting_bytes_ < memory ? SIZE_MAX : (stuck ? 1 : 0);
      lock.unlock();
      for (UrlRow* row : added) downloader.add(*row);
      downloader.step(most);
    }
  }

  void examine() {
    const ColumnSpec& column = assembly_.schema.front();
    Fitter fitter(true);  // Which checks a file to its end.
    for (std::unique_lock lock(mutex_);;) {
      downloaded_.wait(lock, [&] { return stopped_ || !to_examine_.empty(); });
      if (stopped_) return;
      UrlRow& row = *to_examine_.front();
      to_examine_.pop_front();
      lock.unlock();
      Value& image = row.values.front();
      try {
        if (row.reason.empty()) {
          image = options_.reencoding.apply(
              {.kind = Value::Kind::kEncodedImage, .bytes = row.body.span()}, column.field);
          fitter.check(column, image, row.facts);
          if (!options_.write.seek_points) row.facts.seek_points.clear();
        }
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kBadData) throw;
        row.fail("not_an_image", error.what());
        image = {};
      }
      if (image.bytes.data() != row.body.data()) row.body = {};
      lock.lock();
      waiting_bytes_ += image.bytes.size() - std::exchange(row.bytes, image.bytes.size());
      row.finished = true;
      --unexamined_;
      if (&row == awaited_) finished_.notify_one();
    }
  }

  std::unique_ptr<UrlRow> take_row() {
    std::unique_lock lock(mutex_);
    awaited_ = rows_.front().get();
    writer_waits_ = true;
    wait_until(finished_, lock, [&] { return stopped_ || awaited_->finished; });
    if (error_) std::rethrow_exception(error_);
    writer_waits_ = false;
    waiting_bytes_ -= awaited_->bytes;
    std::unique_ptr<UrlRow> row = std::move(rows_.front());
    rows_.pop_front();
    return row;
  }

  void write_part() {
    const Schema& schema = assembly_.schema;
    const std::unique_ptr<Transaction> transaction = Transaction::part_of(assembly_);
    transaction->set_shard_bytes(options_.write.shard_bytes);
    std::vector<IngestFailure> failures;
    for (int64_t i = 0; i < part_sizes_.front(); ++i) {
      const std::unique_ptr<UrlRow> row = take_row();
      if (!row->reason.empty()) failures.push_back({i, row->reason, row->detail});
      for (size_t column = 0; column < schema.size() && row->reason.empty(); ++column)
        transaction->add(schema, column, row->values[column], row->facts);
    }
    part_sizes_.pop_front();
    calls_.done(transaction->hand_over(transaction->finish_shards()), std::move(failures));
  }

  const Assembly::Ticket& assembly_;
  const IngestOptions& options_;
  const IngestCalls& calls_;

  // Only the caller's thread touches these.
  Fitter fitter_;
  std::deque<std::unique_ptr<UrlRow>> rows_;
  std::deque<int64_t> part_sizes_;
  int64_t read_rows_ = 0;
  bool table_ended_ = false;
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable downloaded_;
  std::condition_variable finished_;
  std::vector<UrlRow*> to_download_;
  std::deque<UrlRow*> to_examine_;
  size_t unexamined_ = 0;
  uint64_t waiting_bytes_ = 0;
  const UrlRow* awaited_ = nullptr;
  bool writer_waits_ = false;
  bool stopped_ = false;
  std::exception_ptr error_;
};

}  // namespace

void ingest_urls(const Assembly::Ticket& assembly, const IngestOptions& options,
                 const IngestCalls& calls) {
  const DownloadOptions& download = options.download;
  if (download.connections < 1 || download.per_host < 1 ||
      !(download.timeout > 0 && download.timeout < 1e6) || download.max_bytes >= kMaxReadSize) {
    fail_argument("connections, per_host and timeout must be positive, and max_bytes below 2 GiB");
  }
  const Schema& schema = assembly.schema;
  if (std::ranges::count(schema, Field::Kind::kImage,
                         [](const ColumnSpec& c) { return c.field.kind; }) != 1 ||
      schema.front().field.kind != Field::Kind::kImage) {
    fail_argument("the first column, and no other, must hold images");
  }
  options.reencoding.check(schema);
  Ingest(assembly, options, calls).run();
}

}  // namespace headrace
