package android.content.res;

import java.io.Closeable;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;

/** Stands in for Android's. The asset has four other bytes on either side. */
public final class AssetFileDescriptor implements Closeable {
  private final File file;
  private final FileInputStream stream;

  AssetFileDescriptor(File file) throws IOException {
    this.file = file;
    stream = new FileInputStream(file);
  }

  public FileDescriptor getFileDescriptor() throws IOException {
    return stream.getFD();
  }

  public long getStartOffset() {
    return 4;
  }

  public long getLength() {
    return file.length() - 8;
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
