// A priority queue for a level that only rises. Cells of one key leave in the order they came.
//
// A cell waits in the bucket of the highest byte in which its key differs from the level. When the
// level reaches that bucket, its cells are dealt out by their lower bytes. So no two keys are
// compared, a cell moves at most once for each byte, and keys of one byte never move at all.
//
// A bucket is a list of small blocks. The block that was read last is the next to be written, so
// it is still in the cache, and nothing is copied as a bucket grows.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "grid/bits.hpp"
#include "runtime/memory.hpp"

// For a rare step of a hot loop, which would take up its registers.
#ifdef _MSC_VER
#define FLOODPLANE_NOINLINE __declspec(noinline)
#else
#define FLOODPLANE_NOINLINE [[gnu::noinline, gnu::cold]]
#endif

namespace floodplane {

template <class Key>
class RadixQueue {
 public:
  static constexpr Index kBlockEntries = 64;

  // Cells of one level lie all over the grid, so their memory is asked for this many ahead.
  static constexpr Index kLookahead = 12;

  struct Entry {
    Key key;
    Key cell;
  };

  struct Batch {
    const Entry* first;
    const Entry* last;
    const Entry* known;  // the end of the entries in this block
    const Entry* later;  // those of the next block, if it has enough to look ahead into

    const Entry* begin() const { return first; }
    const Entry* end() const { return last; }
    explicit operator bool() const { return first != last; }

    // The entry that comes a little after one of these at the same level, or null.
    const Entry* ahead_of(const Entry& entry) const {
      const Index left = known - &entry;
      if (left > kLookahead) return &entry + kLookahead;
      return later ? later + (kLookahead - left) : nullptr;
    }
  };

  Key level() const { return level_; }
  bool has_more_at_level() const { return !buckets_[level_ & 255].is_empty(); }

  // Lets an empty queue begin again from the lowest level.
  void restart() { level_ = 0; }

  // A key below the level counts as the level.
  FLOODPLANE_INLINE void push(Key key, Index cell) {
    used_words_ |= put(std::max(key, level_), static_cast<Key>(cell), level_, buckets_.get());
  }

  void push(const Entry* first, const Entry* last) {
    if (last - first >= kFewestToCopy && highest_key(first, last) <= level_) {  // as on a flat
      return append_to_level(first, last);
    }
    // Writing an entry could change any member, so these are copied to stay in registers.
    const Key level = level_;
    Bucket* const buckets = buckets_.get();
    Word used_words = used_words_;
    for (; first != last; ++first) {
      used_words |= put(first->key > level ? first->key : level, first->cell, level, buckets);
    }
    used_words_ = used_words;
  }

  // Takes up to `most` of the lowest cells, which are valid until the next pop. It has a lattice
  // prefetch around the cells that it deals out, if their turn is near.
  template <class Cells, class... Items>
  FLOODPLANE_INLINE Batch pop(Index most, const Cells& lattice, const Items*... arrays) {
    if (!has_more_at_level()) {
      release(level_ & 255);
      if (!used_words_) return {};
      rise(lattice, arrays...);
    }
    Bucket& bucket = buckets_[level_ & 255];
    if (bucket.first == bucket.head->end()) drop_block(bucket);
    Entry* const first = bucket.first;
    if (bucket.is_last(bucket.head)) {
      bucket.first += std::min<Index>(most, bucket.last - first);
      return {first, bucket.first, bucket.last, nullptr};
    }
    Block* const next = bucket.head->next;
    bucket.first += std::min<Index>(most, bucket.head->end() - first);
    if (bucket.is_last(next)) return {first, bucket.first, bucket.head->end(), nullptr};
    next->next->prefetch_entries();
    return {first, bucket.first, bucket.head->end(), next->entries};
  }

 private:
  static constexpr unsigned kBuckets = 256 * sizeof(Key);

  // The memory around the cells of this many blocks stays in the cache until their turn.
  static constexpr Index kSoonBlocks = 8;

  static constexpr Index kFewestBlocks = 64, kMostBlocks = 8192;  // of one allocation

  static constexpr Index kFewestToCopy = 16;

  struct Block {
    Entry entries[kBlockEntries];
    Block* next;

    Entry* end() { return entries + kBlockEntries; }

    FLOODPLANE_INLINE void prefetch_entries() const {
      for (Index k = 0; k <= kBlockEntries; k += 64 / sizeof(Entry)) prefetch(entries, k);
    }
  };

  // Once it has been used it always keeps a block, since most are filled again and again.
  struct Bucket {
    Entry* last = nullptr;
    Entry* limit = nullptr;  // the end of the last block
    Entry* first = nullptr;
    Block* head = nullptr;

    bool is_empty() const { return first == last; }
    bool is_last(Block* block) const { return block->end() == limit; }
    Block* tail() const { return reinterpret_cast<Block*>(limit - kBlockEntries); }
    Entry* end_in(Block* block) const { return is_last(block) ? last : block->end(); }
  };

  static Key highest_key(const Entry* first, const Entry* last) {
    Key highest = 0;
    for (; first != last; ++first) highest = first->key > highest ? first->key : highest;
    return highest;
  }

  void append_to_level(const Entry* first, const Entry* last) {
    const Key level = level_;
    push(level, static_cast<Index>(first++->cell));  // which marks the bucket as used
    for (Bucket& bucket = buckets_[level & 255]; first != last;) {
      if (bucket.last == bucket.limit) add_block(bucket);
      const Entry* const stop = first + std::min(last - first, bucket.limit - bucket.last);
      const auto at_level = [=](const Entry& entry) { return Entry{level, entry.cell}; };
      bucket.last = std::transform(std::exchange(first, stop), stop, bucket.last, at_level);
    }
  }

  // Returns the bucket's bit in `used_words_`.
  FLOODPLANE_INLINE Word put(Key key, Key cell, Key level, Bucket* buckets) {
    const unsigned shift = static_cast<unsigned>(highest_position((key ^ level) | 1)) & ~7u;
    const Word number = 32 * shift + static_cast<unsigned>((key >> shift) & 255);
    used_[number / 64] |= Word{1} << (number % 64);
    Bucket& bucket = buckets[number];
    if (bucket.last == bucket.limit) add_block(bucket);
    *bucket.last++ = {key, cell};
    return Word{1} << (number / 64);
  }

  FLOODPLANE_NOINLINE void add_block(Bucket& bucket) {
    if (spare_.empty()) {
      const Index count = std::clamp(allocated_, kFewestBlocks, kMostBlocks);
      Block* const blocks = allocations_.emplace_back(scratch_array<Block>(count)).get();
      for (Index k = count; k-- > 0;) spare_.push_back(blocks + k);
      allocated_ += count;
    }
    Block* const block = spare_.back();
    spare_.pop_back();
    if (bucket.head) {
      bucket.tail()->next = block;
    } else {
      bucket.head = block;
      bucket.first = block->entries;
    }
    bucket.last = block->entries;
    bucket.limit = block->end();
  }

  void drop_block(Bucket& bucket) {
    spare_.push_back(std::exchange(bucket.head, bucket.head->next));
    bucket.first = bucket.head->entries;
  }

  // The bucket must have no entries left, and so one block at most.
  FLOODPLANE_INLINE void release(unsigned number) {
    Bucket& bucket = buckets_[number];
    bucket.first = bucket.last = reinterpret_cast<Entry*>(bucket.head);
    used_[number / 64] &= ~(Word{1} << (number % 64));
    used_words_ &= ~(Word{used_[number / 64] == 0} << (number / 64));
  }

  template <class Cells, class... Items>
  FLOODPLANE_INLINE void rise(const Cells& lattice, const Items*... arrays) {
    const int word = lowest_position(used_words_);
    const auto next = static_cast<unsigned>(64 * word + lowest_position(used_[word]));
    if (next < 256) {
      level_ = (level_ & ~Key{255}) | next;
    } else {
      deal_out(next, lattice, arrays...);
    }
  }

  template <class Cells, class... Items>
  void deal_out(unsigned number, const Cells& lattice, const Items*... arrays) {
    Bucket& bucket = buckets_[number];
    Key lowest = bucket.first->key, highest = lowest;
    Index blocks = 1;
    for (Block* block = bucket.head;; block = block->next, ++blocks) {
      if (!bucket.is_last(block)) block->next->prefetch_entries();
      for (const Entry *entry = block->entries, *end = bucket.end_in(block); entry != end;
           ++entry) {
        lowest = std::min(lowest, entry->key);
        highest = std::max(highest, entry->key);
      }
      if (bucket.is_last(block)) break;
    }
    level_ = lowest;
    if (lowest == highest && blocks > 1) {  // they all go to one bucket, which is empty
      const auto now = static_cast<unsigned>(lowest & 255);
      std::swap(bucket, buckets_[now]);
      used_[now / 64] |= Word{1} << (now % 64);
      used_words_ |= Word{1} << (now / 64);
      return release(number);
    }
    for (;; drop_block(bucket)) {
      const Entry* const end = bucket.end_in(bucket.head);
      if (blocks <= kSoonBlocks) {
        for (const Entry* entry = bucket.first; entry != end; ++entry) {
          lattice.prefetch_around(static_cast<Index>(entry->cell), arrays...);
        }
      }
      push(bucket.first, end);
      if (bucket.is_last(bucket.head)) return release(number);
    }
  }

  std::unique_ptr<Bucket[]> buckets_{new Bucket[kBuckets]};
  Word used_[kBuckets / 64] = {};  // a bit for each bucket that has cells
  Word used_words_ = 0;
  Key level_ = 0;
  std::vector<Block*> spare_;
  std::vector<Scratch<Block>> allocations_;
  Index allocated_ = 0;
};

}  // namespace floodplane
