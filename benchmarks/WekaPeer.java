import java.io.FileReader;
import weka.classifiers.Classifier;
import weka.core.Instances;

/** Trains a Weka rule learner once, and prints its rules, its time and its probabilities for the test rows. */
public class WekaPeer {
    public static void main(String[] args) throws Exception {
        Class<?> type = Class.forName("weka.classifiers.rules." + args[0]);
        Classifier learner = (Classifier) type.getConstructor().newInstance();
        Instances train = read(args[1]), test = read(args[2]);
        long start = System.nanoTime();
        learner.buildClassifier(train);
        double seconds = (System.nanoTime() - start) / 1e9;
        StringBuilder out = new StringBuilder(learner + "\n=== figures ===\n" + seconds + "\n");
        for (int row = 0; row < test.numInstances(); row++) {
            for (double share : learner.distributionForInstance(test.instance(row))) out.append(share).append(' ');
            out.append('\n');
        }
        System.out.print(out);
    }

    static Instances read(String path) throws Exception {
        Instances rows = new Instances(new FileReader(path));
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }
}
