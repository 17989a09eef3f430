package dev.whittle;

import java.nio.charset.StandardCharsets;

/** A model could not be loaded or run. The message names the cause and the remedy. */
public final class WhittleException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int code;

  // binding.cc calls it.
  WhittleException(int code, byte[] message) {
    super(new String(message, StandardCharsets.UTF_8));
    this.code = code;
  }

  /** One of the error codes of the C++ API, such as 2 for a damaged file. */
  public int getCode() {
    return code;
  }
}
