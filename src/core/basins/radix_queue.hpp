// A priority queue for a level that only rises. Cells of one key leave in the order they came.
//
// A cell waits in the bucket of the highest byte in which its key differs from the level. When the
// level reaches that bucket, its cells are dealt out by their lower bytes. So no two keys are
// compared, a cell moves at most once for each byte, and keys of one byte never move at all.
#pragma once

#include <algorithm>
#include <vector>

#include "grid/bits.hpp"

namespace floodplane {

template <class Key>
class RadixQueue {
 public:
  struct Entry {
    Key key;
    Key cell;
  };

  struct Batch {
    const Entry* first;
    const Entry* last;

    const Entry* begin() const { return first; }
    const Entry* end() const { return last; }
    explicit operator bool() const { return first != last; }
  };

  Key level() const { return level_; }

  // A key below the level counts as the level.
  FLOODPLANE_INLINE void push(Key key, Index cell) {
    key = std::max(key, level_);
    const unsigned byte = static_cast<unsigned>(highest_position((key ^ level_) | 1)) / 8;
    const unsigned bucket = 256 * byte + ((key >> (8 * byte)) & 255);
    buckets_[bucket].push_back({key, static_cast<Key>(cell)});
    used_[bucket / 64] |= Word{1} << (bucket % 64);
    used_words_ |= Word{1} << (bucket / 64);
  }

  // Takes up to `most` of the lowest cells, which are valid until the next push. Calls soon(cell)
  // for cells whose turn is near, so that their memory can be asked for.
  template <class Soon>
  FLOODPLANE_INLINE Batch pop(std::size_t most, Soon soon) {
    std::vector<Entry>* bucket = &buckets_[level_ & 255];
    if (taken_ == bucket->size()) {
      release(level_ & 255);
      taken_ = 0;
      if (!used_words_) return {nullptr, nullptr};
      rise(soon);
      bucket = &buckets_[level_ & 255];
    } else if (taken_ > kKeptEntries && 2 * taken_ > bucket->size()) {
      bucket->erase(bucket->begin(), bucket->begin() + static_cast<Index>(taken_));
      taken_ = 0;
    }
    const Entry* const first = bucket->data() + taken_;
    taken_ = std::min(taken_ + most, bucket->size());
    return {first, bucket->data() + taken_};
  }

 private:
  static constexpr unsigned kBuckets = 256 * sizeof(Key);

  // An empty bucket keeps room for this many, since most are filled again and again.
  static constexpr std::size_t kKeptEntries = 1024;

  // The memory around this many cells stays in the cache until their turn.
  static constexpr std::size_t kSoonEntries = 512;

  void release(unsigned bucket) {
    buckets_[bucket].clear();
    if (buckets_[bucket].capacity() > kKeptEntries) buckets_[bucket].shrink_to_fit();
    used_[bucket / 64] &= ~(Word{1} << (bucket % 64));
    used_words_ &= ~(Word{used_[bucket / 64] == 0} << (bucket / 64));
  }

  template <class Soon>
  void rise(Soon soon) {
    const int word = lowest_position(used_words_);
    const auto next = static_cast<unsigned>(64 * word + lowest_position(used_[word]));
    const std::vector<Entry>& bucket = buckets_[next];
    level_ = bucket.front().key;
    if (next < 256) return;
    for (const Entry& entry : bucket) level_ = std::min(level_, entry.key);
    const bool are_soon = bucket.size() <= kSoonEntries;
    for (const Entry& entry : bucket) {
      push(entry.key, static_cast<Index>(entry.cell));
      if (are_soon) soon(static_cast<Index>(entry.cell));
    }
    release(next);
  }

  std::vector<std::vector<Entry>> buckets_{kBuckets};
  Word used_[kBuckets / 64] = {};  // a bit for each bucket that has cells
  Word used_words_ = 0;
  Key level_ = 0;
  std::size_t taken_ = 0;  // from the level's own bucket
};

}  // namespace floodplane
