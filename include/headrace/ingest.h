// Turns a table of URLs into rows of a native data set. Failures are thrown as Error, unless they
// concern one URL.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "headrace/writer.h"

namespace headrace {

struct DownloadOptions {
  int connections = 1000;  // At most, and fewer if the process may not open that many files.
  int per_host = 16;
  double timeout = 10;  // Seconds for one URL with its redirects, not counting its wait for a turn.
  uint64_t max_bytes = uint64_t{20} << 20;
  // Otherwise only public addresses are reached, and those listed; and no proxy is used, since it
  // would hide them.
  bool allow_private = false;
  std::vector<std::string> allowed_addresses = {};
  std::string ca_bundle = {};
};

struct IngestOptions {
  std::string url_column;
  DownloadOptions download;
  Reencoding reencoding;
  WriteOptions write;
  int threads = 0;  // For checking and resizing. 0 for all cores.
};

struct IngestFailure {
  int64_t row = 0;     // In its part.
  std::string reason;  // One of a few words; see docs/scale.md.
  std::string detail;
};

struct IngestCalls {
  // The next part of the table, or nothing. It is asked for well before the last one is done.
  std::function<std::optional<Dataset>()> next;
  // For each part in turn.
  std::function<void(Part written, std::vector<IngestFailure> failures)> done;
};

// The first column of the assembly's schema takes the images, and each other one the table's column
// of its name. Rows keep their order. Both calls come on the caller's thread.
void ingest_urls(const Assembly::Ticket& assembly, const IngestOptions& options,
                 const IngestCalls& calls);

// Whether an IPv4 or IPv6 address, as text, is one that anybody on the internet could reach.
bool is_public_address(const std::string& text);

}  // namespace headrace
