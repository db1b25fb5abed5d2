// Turns binary records into points. Each binary format only says where its numbers lie.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/io/blocks.h"
#include "client/io/element.h"
#include "client/io/row_reader.h"

namespace vernier::io {

// Columns of one type that lie side by side in a record.
struct Field {
  bool IsPlain() const { return scale == 1 && shift == 0 && bits == 0; }

  std::string name;  // Only a field of one column has a name. All fields have, or there is one.
  int64_t offset = 0;
  Element element;
  int64_t count = 1;
  // The value is the low `bits` of what is stored, if that is not 0, times `scale`, plus `shift`.
  int bits = 0;
  double scale = 1;
  double shift = 0;
};

struct Packed {
  int64_t record_size = 0;
  bool big_endian = false;
  std::vector<Field> fields;
  Blocks blocks;
};

// Unless `options` says otherwise, the coordinates are x, y and any z, or all if there are no
// names. They keep their type if they share one that the API takes, and are otherwise float64.
RowReaderOr OpenPacked(Packed packed, const ReadOptions& options);

}  // namespace vernier::io
