package dev.whittle;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/**
 * An input or a result of a model: a tensor, a number, a string, None or a container of those. It
 * holds native memory until it is closed, and may outlive its model.
 */
public final class Value implements AutoCloseable {
  /** In the order of the C API's kinds. */
  public enum Kind {
    NONE,
    BOOL,
    INT,
    FLOAT,
    STRING,
    TENSOR,
    LIST,
    TUPLE,
    DICT,
    OTHER
  }

  private long handle;
  // What keeps alive the buffers of models, in which a result's elements may lie.
  private final Object owner;

  Value(long handle, Object owner) {
    if (handle == 0) {
      throw new IllegalArgumentException(
          "the value could not be made: its shape or its keys are not allowed, or memory ran out");
    }
    this.handle = handle;
    this.owner = owner;
  }

  public static Value none() {
    return new Value(Native.none(), null);
  }

  public static Value of(boolean flag) {
    return new Value(Native.bool(flag), null);
  }

  public static Value of(long number) {
    return new Value(Native.integer(number), null);
  }

  public static Value of(double number) {
    return new Value(Native.real(number), null);
  }

  public static Value of(String text) {
    return new Value(Native.string(Native.terminated(text)), null);
  }

  /** A tensor of zeros. Fill it through {@link #getMutableBuffer}, as often as you like. */
  public static Value tensor(DType dtype, long... shape) {
    ByteBuffer zeros = ByteBuffer.allocateDirect(bytesOf(dtype, shape));
    return new Value(Native.tensor(dtype.number, zeros, shape), null);
  }

  /** A float32 tensor with a copy of the elements. */
  public static Value tensor(float[] elements, long... shape) {
    Value tensor = tensor(DType.FLOAT32, elements.length, shape);
    tensor.getMutableBuffer().asFloatBuffer().put(elements);
    return tensor;
  }

  /** An int64 tensor with a copy of the elements. */
  public static Value tensor(long[] elements, long... shape) {
    Value tensor = tensor(DType.INT64, elements.length, shape);
    tensor.getMutableBuffer().asLongBuffer().put(elements);
    return tensor;
  }

  private static Value tensor(DType dtype, int count, long[] shape) {
    int expected = bytesOf(dtype, shape) / dtype.bytes;
    if (count != expected) {
      throw new IllegalArgumentException("the shape has " + expected + " elements, not " + count);
    }
    return tensor(dtype, shape);
  }

  // The items of these three remain yours to close.
  public static Value list(Value... items) {
    return container(Kind.LIST, items);
  }

  public static Value tuple(Value... items) {
    return container(Kind.TUPLE, items);
  }

  public static Value dict(Value... keysAndValuesInTurn) {
    return container(Kind.DICT, keysAndValuesInTurn);
  }

  private static Value container(Kind kind, Value[] items) {
    return new Value(Native.container(kind.ordinal(), handlesOf(items)), items.clone());
  }

  public Kind getKind() {
    return Kind.values()[Native.kind(handle())];
  }

  public boolean toBoolean() {
    return Native.asBool(handle(Kind.BOOL));
  }

  public long toLong() {
    return Native.asInteger(handle(Kind.INT));
  }

  public double toDouble() {
    return Native.asReal(handle(Kind.FLOAT));
  }

  public String toText() {
    return new String(Native.asString(handle(Kind.STRING)), StandardCharsets.UTF_8);
  }

  public DType getDtype() {
    return DType.of(Native.dtype(handle(Kind.TENSOR)));
  }

  public long[] getShape() {
    return Native.shape(handle(Kind.TENSOR));
  }

  /** A tensor's elements, row-major and without a copy. Do not use them once it is closed. */
  public ByteBuffer getBuffer() {
    return elements(false).asReadOnlyBuffer().order(ByteOrder.nativeOrder());
  }

  /** The same, for filling an input. */
  public ByteBuffer getMutableBuffer() {
    return elements(true).order(ByteOrder.nativeOrder());
  }

  /** A copy of a float32 tensor's elements. */
  public float[] toFloatArray() {
    ByteBuffer bytes = bufferOf(DType.FLOAT32);
    float[] copy = new float[bytes.capacity() / DType.FLOAT32.bytes];
    bytes.asFloatBuffer().get(copy);
    return copy;
  }

  /** A copy of an int64 tensor's elements. */
  public long[] toLongArray() {
    ByteBuffer bytes = bufferOf(DType.INT64);
    long[] copy = new long[bytes.capacity() / DType.INT64.bytes];
    bytes.asLongBuffer().get(copy);
    return copy;
  }

  /** The number of a container's items, or else 0. */
  public int getSize() {
    return (int) Native.size(handle());
  }

  /** An item of a list or a tuple, or one of a dict's values in order. Close it too. */
  public Value get(int index) {
    return new Value(Native.item(handle(), checked(index)), owner);
  }

  /** One of a dict's keys in order. Close it too. */
  public Value getKey(int index) {
    return new Value(Native.key(handle(Kind.DICT), checked(index)), owner);
  }

  @Override
  public synchronized void close() {
    Native.freeValue(handle);
    handle = 0;
  }

  static long[] handlesOf(Value[] values) {
    long[] handles = new long[values.length];
    for (int i = 0; i < values.length; i++) {
      handles[i] = values[i].handle();
    }
    return handles;
  }

  private long handle() {
    if (handle == 0) {
      throw new IllegalStateException("the value is closed");
    }
    return handle;
  }

  private long handle(Kind kind) {
    if (getKind() != kind) {
      throw new IllegalStateException("the value is " + getKind() + ", not " + kind);
    }
    return handle;
  }

  private int checked(int index) {
    if (index < 0 || index >= getSize()) {
      throw new IndexOutOfBoundsException("there is no item " + index + " among " + getSize());
    }
    return index;
  }

  private ByteBuffer bufferOf(DType dtype) {
    if (getDtype() != dtype) {
      throw new IllegalStateException("the tensor is " + getDtype() + ", not " + dtype);
    }
    return getBuffer();
  }

  private ByteBuffer elements(boolean writable) {
    int bytes = bytesOf(getDtype(), getShape());
    ByteBuffer buffer =
        bytes == 0 ? ByteBuffer.allocateDirect(0) : Native.elements(handle, bytes, writable);
    if (buffer == null) {
      throw new IllegalStateException("the tensor lies in the model's file, and cannot be written");
    }
    return buffer;
  }

  private static int bytesOf(DType dtype, long[] shape) {
    long bytes = dtype.bytes;
    for (long size : shape) {
      if (size < 0 || size > Integer.MAX_VALUE || bytes * size > Integer.MAX_VALUE) {
        throw new IllegalArgumentException(
            "a size is negative, or the tensor exceeds the 2 GB that a buffer can have");
      }
      bytes *= size;
    }
    return (int) bytes;
  }
}
