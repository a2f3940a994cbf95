/* Private: what reads the tables of fault sites and of saved states. It calls no library. */
#ifndef L1_TABLES_1
#define L1_TABLES_1

typedef struct l1_message { char *next, *end; } l1_message;

static inline l1_message l1_begin_message(char *buffer, size_t size) {
    l1_message message;
    message.next = message.end = buffer;
    if (size > 0) *buffer = 0, message.end += size - 1;
    return message;
}

/* Appends up to a zero, or up to `stop`. A table's lines may be long, so what has no room is dropped. */
static inline void l1_append(l1_message *message, const void *text, char stop) {
    const char *next = (const char *)text;
    for (; *next && *next != stop && message->next != message->end; next++) *message->next++ = *next, *message->next = 0;
}

static inline void l1_append_number(l1_message *message, const char *before, uint64_t number) {
    char digits[21], *first = digits + 20;
    *first = 0;
    do *--first = (char)('0' + number % 10); while (number /= 10);
    l1_append(message, before, 0);
    l1_append(message, first, 0);
}

static inline uint64_t l1_take_number(const uint8_t **table) {
    uint64_t number = 0;
    unsigned shift = 0;
    do number |= (uint64_t)(**table & 0x7F) << shift, shift += 7; while (*(*table)++ > 0x7F);
    return number;
}

static inline const uint8_t *l1_take_text(const uint8_t **table) {
    const uint8_t *text = *table;
    while (*(*table)++) {}
    return text;
}

/* An entry is how many sites it stands for and the first one's caller, and then their file, their `assert`'s text and
   their note of the call. This finds a site's texts, and replaces the site with its caller. */
static inline const uint8_t *l1_find_site(const uint8_t *sites, uint64_t *site) {
    uint64_t entries = l1_take_number(&sites);
    for (; entries > 0; entries--) {
        uint64_t paths = l1_take_number(&sites), caller = l1_take_number(&sites);
        if (*site < paths) return *site += caller, sites;
        *site -= paths;
        l1_take_text(&sites), l1_take_text(&sites), l1_take_text(&sites);
    }
    return (const uint8_t *)"\0\0";
}

L1_HELPER char *l1_describe_fault(const uint8_t *sites, const l1_fault *fault, char *buffer, size_t size) {
    l1_message message = l1_begin_message(buffer, size);
    uint64_t caller = fault->site;
    const uint8_t *site = l1_find_site(sites, &caller);
    l1_append(&message, l1_take_text(&site), 0);
    l1_append_number(&message, ":", fault->line);
    l1_append_number(&message, ":", fault->column);
    l1_append(&message, ": fault[", 0);
    l1_append(&message, l1_fault_name(fault->kind), 0);
    l1_append(&message, *site ? "]: " : "]", 0);
    l1_append(&message, l1_take_text(&site), 0);
    l1_append_number(&message, ", at step ", fault->step);
    while (*site && message.next != message.end) {
        l1_append(&message, site, 0);
        site = l1_find_site(sites, &caller);
        l1_take_text(&site), l1_take_text(&site);
    }
    return buffer;
}

/* An array of scalars in a state, with the range that each must lie in. */
typedef struct l1_row {
    uint64_t ones, least, span;
    const uint8_t *name, *dimensions;
    size_t size, offset, rank, count;
    bool is_saved, is_float;
} l1_row;

static inline bool l1_take_row(const uint8_t **table, l1_row *row) {
    uint64_t flags;
    size_t i;
    row->size = (size_t)l1_take_number(table);
    if (row->size == 0) return false;
    row->ones = UINT64_MAX >> (64 - 8 * row->size);
    flags = l1_take_number(table);
    row->is_saved = (flags & 1) != 0, row->is_float = (flags & 2) != 0;
    row->offset = (size_t)l1_take_number(table);
    row->least = l1_take_number(table), row->span = l1_take_number(table), row->name = l1_take_text(table);
    row->rank = (size_t)l1_take_number(table), row->dimensions = *table, row->count = 1;
    for (i = 0; i < row->rank; i++) row->count *= (size_t)l1_take_number(table), l1_take_number(table);
    return true;
}

/* The offset of a row's scalar with that index. */
static inline size_t l1_offset(const l1_row *row, size_t index) {
    const uint8_t *dimensions = row->dimensions;
    size_t i, offset = row->offset, inner = row->count;
    for (i = 0; i < row->rank; i++) {
        inner /= (size_t)l1_take_number(&dimensions);
        offset += index / inner * (size_t)l1_take_number(&dimensions);
        index %= inner;
    }
    return offset;
}

/* Where in a scalar of this processor the byte of that significance lies. */
static inline size_t l1_byte(const l1_row *row, size_t significance) {
    const uint16_t one = 1;
    return *(const uint8_t *)&one ? significance : row->size - 1 - significance;
}

static inline uint64_t l1_read(const l1_row *row, const uint8_t *scalar) {
    uint64_t bits = 0;
    size_t i;
    for (i = 0; i < row->size; i++) bits |= (uint64_t)scalar[l1_byte(row, i)] << 8 * i;
    return bits;
}

/* FNV-1a */
static inline uint64_t l1_checksum(const uint8_t *next, const uint8_t *end) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; next != end; next++) hash = (hash ^ *next) * UINT64_C(0x100000001B3);
    return hash;
}

L1_HELPER void l1_save_state(const uint8_t *table, const void *state, void *buffer) {
    uint8_t *out = (uint8_t *)buffer;
    const uint8_t *heading = l1_take_text(&table);
    uint64_t bits;
    size_t i, k;
    l1_row row;
    while (*heading) *out++ = *heading++;
    l1_take_number(&table);
    while (l1_take_row(&table, &row) && row.is_saved) {
        uint64_t infinity = row.size == 4 ? UINT64_C(0xFF) << 23 : UINT64_C(0x7FF) << 52;
        for (i = 0; i < row.count; i++) {
            bits = l1_read(&row, (const uint8_t *)state + l1_offset(&row, i));
            if (row.is_float && (bits & row.ones / 2) > infinity) bits = infinity | infinity >> 1;
            for (k = 0; k < row.size; k++) *out++ = (uint8_t)(bits >> 8 * k);
        }
    }
    bits = l1_checksum((const uint8_t *)buffer, out);
    for (k = 0; k < 8; k++) *out++ = (uint8_t)(bits >> 8 * k);
}

/* Lists the lines that only one of two sorted headings has. Each ends in an empty line. */
static inline void l1_list_differences(l1_message *why, const uint8_t *ours, const uint8_t *theirs) {
    while (*ours != '\n' || *theirs != '\n') {
        size_t same = 0;
        bool is_ours;
        while (ours[same] == theirs[same] && ours[same] != '\n') same++;
        is_ours = *theirs == '\n' || (*ours != '\n' && ours[same] <= theirs[same]);
        if (ours[same] == theirs[same]) {
            ours += same + 1, theirs += same + 1;
            continue;
        }
        l1_append(why, is_ours ? "\n  only the program has " : "\n  only the saved state has ", 0);
        l1_append(why, is_ours ? ours : theirs, '\n');
        while (*(is_ours ? ours++ : theirs++) != '\n') {}
    }
}

static inline bool l1_refuse(l1_message *why, const char *cause) {
    l1_append(why, cause, 0);
    return false;
}

L1_HELPER bool l1_load_state(const uint8_t *table, void *state, const void *bytes, size_t size, char *buffer, size_t room) {
    enum { BEFORE_VERSION = sizeof "l1 state " - 1, FIRST_LINE = sizeof "l1 state 1\n" - 1 };
    l1_message why = l1_begin_message(buffer, room);
    const uint8_t *file = (const uint8_t *)bytes, *heading = l1_take_text(&table), *in;
    uint64_t whole = l1_take_number(&table), bits = 0;
    size_t i, k, same = 0, end = 1;
    l1_row row;
    while (same < size && heading[same] && heading[same] == file[same]) same++;
    if (heading[same]) {
        while (end < size && !(file[end - 1] == '\n' && file[end] == '\n')) end++;
        if (same < BEFORE_VERSION || end >= size) return l1_refuse(&why, "it is no saved state, or it is cut short");
        if (same < FIRST_LINE) return l1_refuse(&why, "it is of a later version than this program reads");
        l1_append(&why, "its fields are not this program's", 0);
        l1_list_differences(&why, heading + FIRST_LINE, file + FIRST_LINE);
        return false;
    }
    if (size != whole) return l1_refuse(&why, size < whole ? "it is cut short" : "more follows it");
    for (k = 0; k < 8; k++) bits |= (uint64_t)file[size - 8 + k] << 8 * k;
    if (bits != l1_checksum(file, file + size - 8)) return l1_refuse(&why, "it is damaged");

    for (in = file + same; l1_take_row(&table, &row);) {
        for (i = 0; i < row.count; i++) {
            uint8_t *scalar = (uint8_t *)state + l1_offset(&row, i);
            uint64_t middle = row.ones / 2;
            for (k = 0; row.is_saved && k < row.size; k++) scalar[l1_byte(&row, k)] = *in++;
            bits = l1_read(&row, scalar);
            if (row.is_float) bits = bits > middle ? middle - (bits & middle) : middle + bits;
            if (((bits - row.least) & row.ones) <= row.span) continue;
            l1_append(&why, "`", 0);
            l1_append(&why, row.name, 0);
            return l1_refuse(&why, "` holds a value that this program never gives it");
        }
    }
    return true;
}

#endif
