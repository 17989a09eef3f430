package dev.whittle;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The C API, through binding.cc. A handle is a pointer. Text crosses as UTF-8 bytes, since JNI's
 * own encoding is not quite that.
 */
final class Native {
  static {
    System.loadLibrary(Library.NAME);
  }

  private Native() {}

  static byte[] terminated(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("a name, a path or a string cannot hold the character 0");
    }
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }

  // These throw a WhittleException.
  static native long loadFile(byte[] path);

  static native long loadBuffer(ByteBuffer bytes);

  static native long newContext(long model, long threads);

  static native long run(long context, byte[] method, long[] inputs);

  static native void reset(long context);

  static native long extraFile(long model, byte[] name);

  static native long newThreads(int count);

  static native void freeModel(long model, long context, long threads);

  // These give 0 if the value cannot be made.
  static native long none();

  static native long bool(boolean flag);

  static native long integer(long number);

  static native long real(double number);

  static native long string(byte[] text);

  static native long tensor(int dtype, ByteBuffer elements, long[] shape);

  static native long container(int kind, long[] items);

  static native long item(long value, long index);

  static native long key(long value, long index);

  static native void freeValue(long value);

  static native int kind(long value);

  static native boolean asBool(long value);

  static native long asInteger(long value);

  static native double asReal(long value);

  static native byte[] asString(long value);

  static native int dtype(long value);

  static native long[] shape(long value);

  static native long size(long value);

  /** Null if it is to be written, and may not be. */
  static native ByteBuffer elements(long value, long bytes, boolean writable);
}
