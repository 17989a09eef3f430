package dev.whittle;

import android.content.res.AssetFileDescriptor;
import android.content.res.AssetManager;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;

/** Loads a model from an Android app's assets. */
public final class Assets {
  private Assets() {}

  /** An asset that is stored uncompressed is mapped, and a compressed one is read into memory. */
  public static Model load(AssetManager assets, String name) throws IOException {
    return load(assets, name, 1);
  }

  public static Model load(AssetManager assets, String name, int threads) throws IOException {
    ByteBuffer bytes;
    try (AssetFileDescriptor stored = assets.openFd(name);
        FileChannel channel = new FileInputStream(stored.getFileDescriptor()).getChannel()) {
      bytes =
          channel.map(FileChannel.MapMode.READ_ONLY, stored.getStartOffset(), stored.getLength());
    } catch (FileNotFoundException compressedOrMissing) {
      bytes = read(assets, name);
    }
    return Model.load(bytes, threads);
  }

  private static ByteBuffer read(AssetManager assets, String name) throws IOException {
    // An asset's stream knows its whole length.
    try (InputStream stream = assets.open(name);
        ReadableByteChannel channel = Channels.newChannel(stream)) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(stream.available());
      while (bytes.hasRemaining() && channel.read(bytes) >= 0) {}
      ((java.nio.Buffer) bytes).flip(); // Older versions of Android lack ByteBuffer's own.
      return bytes;
    }
  }
}
