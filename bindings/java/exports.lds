/* What the JNI library exports. */
{
  global: Java_*;
  local: *;
};
