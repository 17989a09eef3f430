/* What a pruned shared library exports. */
{
  global: whittle_*;
  local: *;
};
