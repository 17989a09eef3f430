package dev.whittle;

import java.nio.ByteBuffer;

/**
 * A loaded model. Calls from several threads take turns. Each method throws a {@link
 * WhittleException} if the runtime reports an error.
 */
public final class Model implements AutoCloseable {
  private final ByteBuffer file; // Null if the runtime mapped it.
  private long model;
  private long threads;
  private long context;

  private Model(long model, ByteBuffer file, int threadCount) {
    this.model = model;
    this.file = file;
    try {
      threads = threadCount > 1 ? Native.newThreads(threadCount) : 0;
      context = Native.newContext(model, threads);
    } catch (WhittleException error) {
      close();
      throw error;
    }
  }

  /** Maps the file, which must not change while the model or its results are in use. */
  public static Model load(String path) {
    return load(path, 1);
  }

  /** The same, with so many threads for large layers. */
  public static Model load(String path, int threads) {
    return new Model(Native.loadFile(Native.terminated(path)), null, threads);
  }

  /** Uses the remaining bytes of a direct buffer in place, so they must not change. */
  public static Model load(ByteBuffer bytes) {
    return load(bytes, 1);
  }

  public static Model load(ByteBuffer bytes, int threads) {
    if (!bytes.isDirect()) {
      throw new IllegalArgumentException(
          "the buffer is not direct; use ByteBuffer.allocateDirect or FileChannel.map");
    }
    ByteBuffer file = bytes.slice();
    return new Model(Native.loadBuffer(file), file, threads);
  }

  /** The inputs remain yours to close, and so is the result. */
  public Value forward(Value... inputs) {
    return run("forward", inputs);
  }

  public synchronized Value run(String method, Value... inputs) {
    checkOpen();
    long result = Native.run(context, Native.terminated(method), Value.handlesOf(inputs));
    return new Value(result, file);
  }

  /** Gives a model with state the attributes that are in the file again. */
  public synchronized void reset() {
    checkOpen();
    Native.reset(context);
  }

  /** A copy of one of the extra files that the model was saved with. */
  public synchronized byte[] extraFile(String name) {
    checkOpen();
    try (Value tensor = new Value(Native.extraFile(model, Native.terminated(name)), file)) {
      ByteBuffer bytes = tensor.getBuffer();
      byte[] copy = new byte[bytes.capacity()];
      bytes.get(copy);
      return copy;
    }
  }

  @Override
  public synchronized void close() {
    Native.freeModel(model, context, threads);
    model = context = threads = 0;
  }

  private void checkOpen() {
    if (model == 0) {
      throw new IllegalStateException("the model is closed");
    }
  }
}
