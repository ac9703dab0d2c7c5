import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.topics.TopicAssignment;
import cc.mallet.types.*;
import java.io.*;
import java.nio.file.*;

/** Times MALLET's sweeps alone, with its likelihood reports off. Driven by tools.py. */
public class MalletRun {
    public static void main(String[] args) throws IOException {
        Path folder = Paths.get(args[0]);
        int nTopics = Integer.parseInt(args[1]);
        ParallelTopicModel model = new ParallelTopicModel(
            nTopics, nTopics * Double.parseDouble(args[2]), Double.parseDouble(args[3]));
        model.setNumIterations(Integer.parseInt(args[4]));
        model.setNumThreads(Integer.parseInt(args[5]));
        model.setRandomSeed(Integer.parseInt(args[6]));
        model.setOptimizeInterval(0);
        model.setTopicDisplay(0, 0);
        model.printLogLikelihood = false;
        model.addInstances(read(folder.resolve("words")));

        long start = System.nanoTime();
        model.estimate();
        System.out.println((System.nanoTime() - start) / 1e9);

        try (DataOutputStream out = new DataOutputStream(
                new BufferedOutputStream(Files.newOutputStream(folder.resolve("topics"))))) {
            for (TopicAssignment document : model.getData())
                for (int i = 0; i < ((FeatureSequence) document.instance.getData()).size(); i++)
                    out.writeInt(document.topicSequence.getIndexAtPosition(i));
        }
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
