# Number the distinct labels of an array by hashing, which is far quicker than sorting them all.

cdef struct Bucket:
    uint64_t hash
    Int code  # -1 while it is empty


cdef inline uint64_t hash_bytes(const char* data, Int size) noexcept nogil:
    """One-to-one for up to eight bytes. The high bits are the well mixed ones."""
    cdef uint64_t state = 0, word = 0
    cdef Int done
    for done from 0 <= done <= size - 8 by 8:
        memcpy(&word, data + done, 8)
        state ^= word
        state = (state ^ (state >> 32)) * 0x9E3779B97F4A7C15ULL
    if size % 8:
        word = 0
        for done in range(size - size % 8, size):
            word = word << 8 | <uint8_t>data[done]
        state ^= word
        state = (state ^ (state >> 32)) * 0x9E3779B97F4A7C15ULL
    return state


@cython.final
cdef class LabelTable:
    """Open addressing, at most a quarter full."""

    cdef Arena arena
    cdef Bucket* buckets
    cdef Int* first_row  # of each code
    cdef Int count, bits

    cdef int grow(self) except -1 nogil:
        cdef Bucket* old = self.buckets
        cdef Int* first_row = self.first_row
        cdef Int i, place, old_size = (<Int>1 << self.bits) if old else 0
        self.bits = max(self.bits + 1, 8)
        cdef Int size = <Int>1 << self.bits
        self.buckets = <Bucket*>self.arena.take(size, sizeof(Bucket))
        self.first_row = self.arena.integers(size // 4)
        memset(self.buckets, -1, size * sizeof(Bucket))
        for i in range(self.count):
            self.first_row[i] = first_row[i]
        for i in range(old_size):
            if old[i].code >= 0:
                place = old[i].hash >> (64 - self.bits)
                while self.buckets[place].code >= 0:
                    place = (place + 1) & (size - 1)
                self.buckets[place] = old[i]
        return 0

    cdef inline Int code_of(self, const char* labels, Int size, Int row) except -1 nogil:
        if 4 * (self.count + 1) > <Int>1 << self.bits:
            self.grow()
        cdef const char* label = labels + row * size
        cdef uint64_t hash = hash_bytes(label, size)
        cdef Int place = hash >> (64 - self.bits), code = self.buckets[place].code
        while code >= 0:
            if self.buckets[place].hash == hash and (
                size <= 8 or not memcmp(label, labels + self.first_row[code] * size, size)
            ):
                return code
            place = (place + 1) & ((<Int>1 << self.bits) - 1)
            code = self.buckets[place].code
        self.buckets[place].hash = hash
        self.buckets[place].code = self.count
        self.first_row[self.count] = row
        self.count += 1
        return self.count - 1


def number_labels(labels):
    cdef cnp.ndarray array = np.ascontiguousarray(labels).reshape(len(labels))
    cdef int32_t[::1] codes = np.empty(len(array), np.int32)
    cdef const char* data = cnp.PyArray_BYTES(array)
    cdef Int row, size = cnp.PyArray_ITEMSIZE(array)
    cdef LabelTable table = LabelTable.__new__(LabelTable)
    cdef dict code_of = {}
    if array.dtype.hasobject:
        for row, label in enumerate(array.tolist()):
            code = code_of.get(label)
            if code is None:
                code = code_of[label] = len(code_of)
            codes[row] = code
        return np.asarray(codes), np.fromiter(code_of, object, len(code_of))
    table.arena = Arena.__new__(Arena)
    with nogil:
        if size == 8:  # compiled apart, with no loop over the bytes
            for row in range(codes.shape[0]):
                codes[row] = table.code_of(data, 8, row)
        else:
            for row in range(codes.shape[0]):
                codes[row] = table.code_of(data, size, row)
    first_rows = new_array(np.dtype(np.intp), table.count)
    if table.count:
        memcpy(cnp.PyArray_DATA(first_rows), table.first_row, table.count * sizeof(Int))
    return np.asarray(codes), array[first_rows]


def renumber(int32_t[::1] codes, const int32_t[::1] new_code):
    cdef Int row
    with nogil:
        for row in range(codes.shape[0]):
            codes[row] = new_code[codes[row]] if 0 <= codes[row] < new_code.shape[0] else -1
