import android.content.res.AssetManager;
import dev.whittle.Assets;
import dev.whittle.DType;
import dev.whittle.Model;
import dev.whittle.Value;
import dev.whittle.WhittleException;
import java.io.File;
import java.io.FileNotFoundException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Runs in a folder with kinds.ptl, and with stored.ptl, which holds it between other bytes. */
public final class BindingTest {
  private static <T extends Throwable> T thrown(Class<T> type, String words, Callable<?> call) {
    try {
      call.call();
    } catch (Throwable error) {
      assert error.getMessage().contains(words) : error;
      return type.cast(error);
    }
    throw new AssertionError("nothing was thrown about " + words);
  }

  private static float firstOfForward(Model model) {
    try (Value x = Value.tensor(new float[] {1.5f, 2}, 2);
        Value y = model.forward(x)) {
      return y.toFloatArray()[0];
    }
  }

  private static void stateAndBuffers() {
    try (Model model = Model.load("kinds.ptl", 2);
        Value x = Value.tensor(DType.FLOAT32, 2)) {
      for (int call = 1; call <= 3; call++) {
        x.getMutableBuffer().putFloat(4, 10 * call);
        try (Value y = model.forward(x)) {
          assert y.getBuffer().getFloat(4) == 10 * call * call && y.getBuffer().isReadOnly();
          assert y.getDtype() == DType.FLOAT32 && Arrays.equals(y.getShape(), new long[] {2});
        }
      }
      model.reset();
      assert firstOfForward(model) == 1.5f;
      assert new String(model.extraFile("labels.txt")).equals("cat\ndog\n");
    }
    assert Value.tensor(DType.INT64, 0, 3).toLongArray().length == 0;
  }

  private static void everyKind() throws Exception {
    byte[] file = Files.readAllBytes(Paths.get("kinds.ptl"));
    ByteBuffer bytes = ByteBuffer.allocateDirect(file.length + 64);
    bytes.put(new byte[64]).put(file).position(64);
    Value ids = Value.tensor(new long[] {1, 1L << 40}, 2);
    String text = "caf\u00e9 \ud83d\ude00";
    Value result;
    try (Model model = Model.load(bytes)) {
      Value named = Value.dict(Value.of("b"), Value.of(7));
      Value[] inputs = {
        Value.of(true), Value.of(41), Value.of(0.25), Value.of(text), Value.list(ids, ids), named
      };
      result = model.run("echo", inputs);
    }
    bytes = null;
    System.gc();
    assert result.getKind() == Value.Kind.TUPLE && result.getSize() == 8;
    assert !result.get(0).toBoolean() && result.get(1).toLong() == 42;
    assert result.get(2).toDouble() == 0.5 && result.get(3).toText().equals(text + "!");
    assert Arrays.equals(result.get(4).toLongArray(), new long[] {2, 1L << 41});
    assert result.get(5).getKey(0).toText().equals("b") && result.get(5).get(0).toLong() == 7;
    assert result.get(6).getKind() == Value.Kind.NONE;
    assert result.get(7).toFloatArray()[2] == 2;
    thrown(IllegalStateException.class, "cannot be written", result.get(7)::getMutableBuffer);
    thrown(IndexOutOfBoundsException.class, "no item 8", () -> result.get(8));
    thrown(IllegalStateException.class, "INT64, not FLOAT32", ids::toFloatArray);
    thrown(IllegalStateException.class, "TENSOR, not INT", ids::toLong);
  }

  private static void assets() throws Exception {
    AssetManager assets = new AssetManager(new File("."));
    for (String name : new String[] {"stored.ptl", "kinds.ptl"}) {
      try (Model model = Assets.load(assets, name)) {
        assert firstOfForward(model) == 1.5f;
      }
    }
    thrown(FileNotFoundException.class, "absent.ptl", () -> Assets.load(assets, "absent.ptl"));
  }

  private static void errors() {
    Class<WhittleException> ours = WhittleException.class;
    Class<IllegalArgumentException> argument = IllegalArgumentException.class;
    assert thrown(ours, "\u00e9.ptl", () -> Model.load("\u00e9.ptl")).getCode() == 9;
    assert thrown(ours, "", () -> Model.load(ByteBuffer.allocateDirect(99))).getCode() == 2;
    assert thrown(ours, "", () -> Model.load(ByteBuffer.allocateDirect(0))).getCode() != 0;
    thrown(argument, "not direct", () -> Model.load(ByteBuffer.allocate(99)));
    thrown(argument, "6 elements, not 2", () -> Value.tensor(new float[2], 2, 3));
    thrown(argument, "negative", () -> Value.tensor(DType.INT8, -1));
    thrown(argument, "2 GB", () -> Value.tensor(DType.INT8, 1 << 20, 1 << 20));
    thrown(argument, "shape", () -> Value.tensor(DType.INT8, 1, 1, 1, 1, 1, 1, 1, 1, 1));
    thrown(argument, "character 0", () -> Value.of("a\0b"));

    Model model = Model.load("kinds.ptl");
    assert thrown(ours, "backward", () -> model.run("backward")).getCode() == 1;
    assert thrown(ours, "", () -> model.forward()).getCode() == 1;
    Value closed = Value.of(1);
    closed.close();
    closed.close();
    thrown(IllegalStateException.class, "closed", () -> model.forward(closed));
    model.close();
    model.close();
    thrown(IllegalStateException.class, "closed", () -> firstOfForward(model));
  }

  public static void main(String[] arguments) throws Exception {
    stateAndBuffers();
    everyKind();
    assets();
    errors();
    System.out.println("passed");
  }
}
