// Threads allocate native memory from interpreted and compiled code while the collector runs.
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

public class Buffers {
    static long digest(int round) {
        ByteBuffer input = ByteBuffer.allocateDirect(8192 + round % 40 * 4096);
        while (input.remaining() >= 1024)
            input.putInt(round).position(input.position() + 1020);
        Deflater deflater = new Deflater(1);
        deflater.setInput(input.flip());
        deflater.finish();
        byte[] output = new byte[65536];
        CRC32 sum = new CRC32();
        sum.update(output, 0, deflater.deflate(output));
        deflater.end();
        return sum.getValue();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 6000).parallel().mapToLong(Buffers::digest).sum());
        System.out.println(new ProcessBuilder("true").start().waitFor());
    }
}
