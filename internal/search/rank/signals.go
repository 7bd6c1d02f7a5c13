package rank

// signal is one kind of evidence that a file or a chunk is what a query seeks.
// Most are the share of the headline, or of the story, that some text covers.
type signal int

// Of a file.
const (
	inFileTop  signal = iota // its first lines
	inFileLead               // the comment that introduces it, or its namesake
	inFileName
	isFolder      // the name of its folder has little that the headline lacks
	inFileNames   // of all its definitions
	opensHeadline // the name has the first words, which are most often the subject
	isTypeName    // the name of one of its larger types has little that the headline lacks
	shortName     // of few words: the others tend to serve such a file
	hasBodies     // it does the work, and does not only declare it
	storyInFile
	storyInFolders
	pathInHeadline
	pathInStory // the less, the more files it names
	inTrace

	// Of a file beside the other candidates; see [Query.compare].
	shallow     // few folders deep
	isAbout     // it has each word often, or in its path
	ownsWords   // and few of the others do
	inFunctions // the share of its lines in functions that the headline names
	definesOnly // the one name of the story that any of them defines
	moreChunks  // the scores of its second and third chunks

	// Of a chunk.
	inChunk
	inName
	isName // the name has little that the headline lacks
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
		inFileTop:        1.7,
		inFileLead:       1.6,
		inFileName:       2,
		isFolder:         2.2,
		inFileNames:      1.4,
		opensHeadline:    1.2,
		isTypeName:       1.1,
		shortName:        1,
		hasBodies:        1.6,
		storyInFile:      3.7,
		storyInFolders:   1.4,
		pathInHeadline:   20,
		pathInStory:      10,
		definesOnly:      12,
		inTrace:          1.4,
		shallow:          0.8,
		isAbout:          2.2,
		ownsWords:        2.6,
		inFunctions:      1.4,
		moreChunks:       0.7,
		inChunk:          1.5,
		isName:           0.2,
		inParentName:     0.3,
		wordsAreNear:     2,
		hasPhrase:        1.6,
		definesSymbol:    1.4,
		definesLookup:    9,
		definesMentioned: 2.6,
		storyInChunk:     3.5,
		storyInCode:      3.6,
		quotesStory:      1.4,
		isFrameFunction:  2.5,
	}
	// chunkWeights choose among the chunks of one file.
	chunkWeights = signals{
		inChunk:          8.4,
		inName:           0.8,
		isName:           1.2,
		inParentName:     6,
		wordsAreNear:     1.6,
		hasPhrase:        3,
		definesSymbol:    0.8,
		definesLookup:    8,
		definesMentioned: 2.3,
		storyInCode:      7,
		quotesStory:      1.2,
		holdsFrame:       3.5,
		isFrameFunction:  8,
		holdsNamedLine:   20,
		chunkSize:        0.7,
	}
)
