families: [.]
instances:
  - family: test.checks
    kernel: [outside_buffer, outside_array, misaligned, write_input, reverse, rotate_in_warp, one_word, volatile_sum,
      unwritten, shuffle_from_outside, misuse_warp, two_barriers, counted_barrier, leave_early, overlapping_masks,
      active_lanes, sync_grid, read_neighbour, overlapping, give_up, recurse, bounded, greet, number_threads,
      take_ticket, chain, retry_then_meet, meet_across_rounds, wait_by_atomics, use_heap, copy_padding, round_pair]
