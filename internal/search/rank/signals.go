package rank

// signal is one kind of evidence that a file or a chunk is what a query seeks.
// Most are the share of the headline, or of the story, that some text covers.
type signal int

// Of a file.
const (
	inFile      signal = iota // at least once
	oftenInFile               // many times, for its size
	inFileTop                 // its first lines
	inFileLead                // the comment that introduces it, or its namesake
	inFileName
	isFileName // the name has little that the headline lacks
	inFolders
	isFolder    // the same for the folder that it lies in
	inFileNames // of all its definitions
	storyInFile
	storyInFolders
	pathInHeadline
	pathInStory
	inTrace

	// Of a chunk.
	inChunk
	inName
	inParentName
	wordsAreNear
	hasPhrase
	definesSymbol    // of the headline
	definesLookup    // the same, if the query is little else
	definesMentioned // a rare name, anywhere in the query
	storyInChunk
	storyInCode // and not only in comments
	quotesStory
	holdsFrame
	isFrameFunction
	holdsNamedLine // the headline gives its path and line
	chunkSize

	signalCount
)

type signals [signalCount]float64

func (s *signals) times(weights *signals) (sum float64) {
	for i, value := range s {
		sum += value * weights[i]
	}
	return sum
}

// Scores are sums of signals by these weights, in units of log odds.
// docs/retrieval.md says how they were fitted.
var (
	// fileWeights choose among files, by their own signals and those of their best chunks.
	fileWeights = signals{
		inFile:           2.8,
		oftenInFile:      7,
		inFileTop:        1.9,
		inFileLead:       1.5,
		inFileName:       1.4,
		isFileName:       1.6,
		inFolders:        0.4,
		isFolder:         3.1,
		inFileNames:      3.1,
		storyInFile:      2.8,
		storyInFolders:   0.5,
		pathInHeadline:   10.4,
		pathInStory:      1.5,
		inTrace:          2.2,
		inChunk:          3,
		inName:           1.6,
		inParentName:     0.8,
		wordsAreNear:     2.1,
		hasPhrase:        1.8,
		definesSymbol:    1.4,
		definesLookup:    2.4,
		definesMentioned: 2.8,
		storyInChunk:     2.2,
		storyInCode:      2.3,
		quotesStory:      1.4,
		isFrameFunction:  1.5,
	}
	// chunkWeights choose among the chunks of one file.
	chunkWeights = signals{
		inChunk:          9.1,
		inName:           3.6,
		inParentName:     7.2,
		wordsAreNear:     1.5,
		hasPhrase:        3,
		definesSymbol:    1,
		definesLookup:    8,
		definesMentioned: 3.1,
		storyInCode:      5.6,
		quotesStory:      1.6,
		holdsFrame:       3.9,
		isFrameFunction:  7.9,
		holdsNamedLine:   20,
		chunkSize:        0.7,
	}
)

// nextChunks is what a file's second and third chunks count, beside its best.
const nextChunks = 0.29
