import cc.mallet.topics.MarginalProbEstimator;
import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.topics.TopicAssignment;
import cc.mallet.types.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;

/**
 * Times MALLET's sweeps alone, with its likelihood reports off. Driven by peers.py.
 *
 * Arguments: folder, topics, alpha, beta, threads, seed, optimize interval, then the sweeps
 * after which to write the state. Writing it is not timed. If the folder has held-out documents,
 * they are then scored left to right.
 */
public class MalletRun extends ParallelTopicModel {
    final Path folder;
    final Set<Integer> stops = new HashSet<>();
    int sweepsDone = 0;
    long start;

    MalletRun(Path folder, int nTopics, double alpha, double beta) {
        super(nTopics, nTopics * alpha, beta);
        this.folder = folder;
    }

    public static void main(String[] args) {
        try {
            run(args);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static void run(String[] args) throws IOException {
        MalletRun model = new MalletRun(Paths.get(args[0]), Integer.parseInt(args[1]),
            Double.parseDouble(args[2]), Double.parseDouble(args[3]));
        model.setNumThreads(Integer.parseInt(args[4]));
        model.setRandomSeed(Integer.parseInt(args[5]));
        model.setOptimizeInterval(Integer.parseInt(args[6]));
        for (int i = 7; i < args.length; i++) model.stops.add(Integer.parseInt(args[i]));
        model.setNumIterations(Collections.max(model.stops));
        model.setSaveState(1, "unused");
        model.setTopicDisplay(0, 0);
        model.printLogLikelihood = false;
        model.addInstances(read(model.folder.resolve("words")));

        model.start = System.nanoTime();
        model.estimate();
        model.printState(new File("unused"));
        if (Files.exists(model.folder.resolve("held_out"))) model.score();
    }

    /** What evaluate-topics runs. Prints whether it resampled, the seconds and the estimate. */
    void score() throws IOException {
        InstanceList heldOut = read(folder.resolve("held_out"));
        for (int run = 0; run < 8; run++) {
            boolean resample = run >= 5;
            MarginalProbEstimator estimator = getProbEstimator();
            InstanceList documents = resample ? heldOut.subList(0, heldOut.size() / 25) : heldOut;
            long began = System.nanoTime();
            double total = estimator.evaluateLeftToRight(documents, 10, resample, null);
            System.out.println(resample + " " + (System.nanoTime() - began) / 1e9 + " " + total);
        }
    }

    /** MALLET calls this before each sweep. Writes seconds, beta, alpha and the tokens' topics. */
    @Override
    public void printState(File unused) throws IOException {
        int sweeps = sweepsDone++;
        if (!stops.contains(sweeps)) return;
        long paused = System.nanoTime();
        try (DataOutputStream out = new DataOutputStream(
                new BufferedOutputStream(Files.newOutputStream(folder.resolve("" + sweeps))))) {
            out.writeDouble((paused - start) / 1e9);
            out.writeDouble(beta);
            for (double value : alpha) out.writeDouble(value);
            for (TopicAssignment document : getData())
                for (int i = 0; i < ((FeatureSequence) document.instance.getData()).size(); i++)
                    out.writeInt(document.topicSequence.getIndexAtPosition(i));
        }
        start += System.nanoTime() - paused;
    }

    /** 32-bit integers: the vocabulary size, the document count, the lengths, the word ids. */
    static InstanceList read(Path file) throws IOException {
        try (DataInputStream in = new DataInputStream(
                new BufferedInputStream(Files.newInputStream(file)))) {
            Alphabet alphabet = new Alphabet();
            for (int w = 0, nWords = in.readInt(); w < nWords; w++) alphabet.lookupIndex("w" + w);
            int[] lengths = new int[in.readInt()];
            for (int d = 0; d < lengths.length; d++) lengths[d] = in.readInt();
            InstanceList documents = new InstanceList(alphabet, null);
            for (int length : lengths) {
                int[] words = new int[length];
                for (int i = 0; i < length; i++) words[i] = in.readInt();
                documents.add(new Instance(new FeatureSequence(alphabet, words), null, null, null));
            }
            return documents;
        }
    }
}
