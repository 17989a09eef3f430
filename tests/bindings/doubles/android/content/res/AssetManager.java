package android.content.res;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;

/** Stands in for Android's. A stored asset lies within a larger file, as it does in an APK. */
public final class AssetManager {
  private final File folder;

  public AssetManager(File folder) {
    this.folder = folder;
  }

  public InputStream open(String name) throws IOException {
    return new FileInputStream(new File(folder, name));
  }

  public AssetFileDescriptor openFd(String name) throws IOException {
    if (!name.startsWith("stored")) {
      throw new FileNotFoundException("it is probably compressed");
    }
    return new AssetFileDescriptor(new File(folder, name));
  }
}
