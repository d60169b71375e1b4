"""This module manages the memory of compiled code. It is written in the subset, on raw addresses.

A pool is one stretch of memory, cut into blocks as they are first needed. A freed block waits in
the list for its size, so every operation is short and none calls the system.
"""

# The words of a pool's header, which ends with the first free block of each size.
POOL_NEXT, POOL_END, POOL_SPARE, POOL_FREE = 0, 1, 2, 3
POOL_HEADER = 1024  # bytes
# The words of a region, and of a block's header.
REGION_POOL, REGION_BLOCKS, REGION_NEXT, REGION_END = 0, 1, 2, 3
BLOCK_NEXT, BLOCK_CLASS, BLOCK_SIZE = 0, 1, 2
# The words of a list's header. Its items move up from the start of the buffer as a deque's front is
# taken, and the capacity counts from the first item.
LIST_ITEMS, LIST_LENGTH, LIST_CAPACITY, LIST_BUFFER, LIST_REGION = 0, 1, 2, 3, 4

LINE = 64  # bytes in a cache line: arrays begin on one, so that no vector straddles two
SMALLEST_BLOCK = 8192


def peek(address: int, word: int) -> int:
    """Read a word of memory. Only compiled code can."""
    raise NotImplementedError


def poke(address: int, word: int, value: int) -> None:
    """Write a word of memory. Only compiled code can."""
    raise NotImplementedError


def take_block(pool: int, needed: int) -> int:
    """Return a free block of at least that many bytes. Each size is a quarter over the last."""
    assert needed <= peek(pool, POOL_END) - pool, "the pool of memory is used up"
    size, size_class = SMALLEST_BLOCK, 0
    while size < needed:
        size, size_class = size + (size // 4 & -LINE), size_class + 1
    if block := peek(pool, POOL_FREE + size_class):
        poke(pool, POOL_FREE + size_class, peek(block, BLOCK_NEXT))
    else:
        block = peek(pool, POOL_NEXT)
        assert block + size <= peek(pool, POOL_END), "the pool of memory is used up"
        poke(pool, POOL_NEXT, block + size)
    poke(block, BLOCK_CLASS, size_class)
    poke(block, BLOCK_SIZE, size)
    poke(pool, POOL_SPARE, peek(pool, POOL_SPARE) - size)
    return block


def new_region(parent: int) -> int:
    """Make a region, which lies in its own first block."""
    assert peek(parent, REGION_POOL), "the region has been freed"
    block = take_block(peek(parent, REGION_POOL), SMALLEST_BLOCK)
    region = block + LINE
    poke(block, BLOCK_NEXT, 0)
    poke(region, REGION_POOL, peek(parent, REGION_POOL))
    poke(region, REGION_BLOCKS, block)
    poke(region, REGION_NEXT, region + LINE)
    poke(region, REGION_END, block + SMALLEST_BLOCK)
    return region


def free_region(region: int) -> None:
    pool, block = peek(region, REGION_POOL), peek(region, REGION_BLOCKS)
    assert pool, "the region has been freed"
    poke(region, REGION_POOL, 0)
    while block:
        following, free = peek(block, BLOCK_NEXT), POOL_FREE + peek(block, BLOCK_CLASS)
        poke(block, BLOCK_NEXT, peek(pool, free))
        poke(pool, free, block)
        poke(pool, POOL_SPARE, peek(pool, POOL_SPARE) + peek(block, BLOCK_SIZE))
        block = following


def has_room(region: int, size: int) -> bool:
    assert peek(region, REGION_POOL), "the region has been freed"
    return size <= peek(peek(region, REGION_POOL), POOL_SPARE)


def allocate(region: int, size: int, alignment: int) -> int:
    """Return the address of that many new bytes in a region."""
    assert region, "a list that Python made cannot grow"
    assert peek(region, REGION_POOL), "the region has been freed"
    assert size >= 0, "the length is negative"
    start = peek(region, REGION_NEXT) + alignment - 1 & -alignment
    if start + size <= peek(region, REGION_END):
        poke(region, REGION_NEXT, start + size)
        return start
    block = take_block(peek(region, REGION_POOL), LINE + size)
    poke(block, BLOCK_NEXT, peek(region, REGION_BLOCKS))
    poke(region, REGION_BLOCKS, block)
    if size < SMALLEST_BLOCK // 2:  # small things share the rest of the block
        poke(region, REGION_NEXT, block + LINE + size)
        poke(region, REGION_END, block + SMALLEST_BLOCK)
    return block + LINE


def allocate_zeros(region: int, words: int) -> int:
    start = allocate(region, 8 * words, 8)
    for word in range(words):
        poke(start, word, 0)
    return start


def new_list(region: int) -> int:
    header = allocate_zeros(region, LIST_REGION + 1)
    poke(header, LIST_REGION, region)
    return header


def reserve_list(header: int, capacity: int, words: int) -> None:
    """Move a list to a larger buffer, unless it can already hold that many items."""
    if capacity <= peek(header, LIST_CAPACITY):
        return
    buffer = allocate(peek(header, LIST_REGION), 8 * words * capacity, 8)
    move_words(buffer, peek(header, LIST_ITEMS), words * peek(header, LIST_LENGTH))
    poke(header, LIST_ITEMS, buffer)
    poke(header, LIST_BUFFER, buffer)
    poke(header, LIST_CAPACITY, capacity)


def move_words(target: int, source: int, count: int) -> None:
    if target < source:
        for word in range(count):
            poke(target, word, peek(source, word))
    else:
        for word in range(count - 1, -1, -1):
            poke(target, word, peek(source, word))


def lengthen(header: int, words: int) -> int:
    """Add an item of that many words to the end of a list, and return its address."""
    length = peek(header, LIST_LENGTH)
    if length == peek(header, LIST_CAPACITY):
        grow_list(header, words)
    poke(header, LIST_LENGTH, length + 1)
    return peek(header, LIST_ITEMS) + 8 * words * length


def open_gap(header: int, index: int, words: int) -> int:
    """Add an item before the one at `index`, and return its address."""
    end = lengthen(header, words)
    gap = peek(header, LIST_ITEMS) + 8 * words * index
    move_words(gap + 8 * words, gap, (end - gap) // 8)
    return gap


def grow_list(header: int, words: int) -> None:
    """Slide a full list back to the start of its buffer, or else double the buffer."""
    items, length = peek(header, LIST_ITEMS), peek(header, LIST_LENGTH)
    buffer = peek(header, LIST_BUFFER)
    capacity = length + (items - buffer) // max(8 * words, 1)
    if 2 * length >= capacity:
        reserve_list(header, max(2 * capacity, 4), words)
    else:
        move_words(buffer, items, words * length)
        poke(header, LIST_ITEMS, buffer)
        poke(header, LIST_CAPACITY, capacity)


def close_gap(header: int, index: int, words: int) -> None:
    """Remove an item from a list. Removing the first moves nothing."""
    items, length = peek(header, LIST_ITEMS), peek(header, LIST_LENGTH) - 1
    poke(header, LIST_LENGTH, length)
    if index == 0:
        poke(header, LIST_ITEMS, items + 8 * words)
        poke(header, LIST_CAPACITY, peek(header, LIST_CAPACITY) - 1)
    else:
        gap = items + 8 * words * index
        move_words(gap, gap + 8 * words, words * (length - index))


def floor(x: float) -> int:
    whole = int(x)
    return whole - 1 if float(whole) > x else whole


def ceil(x: float) -> int:
    whole = int(x)
    return whole + 1 if float(whole) < x else whole


def round_to_even(x: float) -> int:
    whole = int(x)
    rest = abs(x - whole)
    away = rest > 0.5 or (rest == 0.5 and whole & 1 == 1)
    return whole if not away else whole + 1 if x > 0 else whole - 1
