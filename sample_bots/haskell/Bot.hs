{-# LANGUAGE OverloadedStrings #-}

-- The strategy: give each legal move a cost, and choose the first move with the lowest cost.
-- A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
import Control.Monad (foldM_)
import Data.Aeson
import Data.Aeson.Types (parseEither)
import qualified Data.ByteString.Lazy.Char8 as Bytes
import Data.Int (Int64)
import Data.List (elemIndex, (\\))
import Data.Maybe (fromJust, mapMaybe)
import System.IO

type Card = String

(!) :: FromJSON a => Value -> Key -> a
value ! key = either error id (parseEither (withObject "an object" (.: key)) value)

kind :: Value -> String
kind = (! "type")

-- The seed in a game_start. It needs 64 bits.
-- Use it for all random choices, so that a game can be repeated.
seedOf :: Value -> Int64
seedOf start = start ! "seed"

rankAmong :: String -> Card -> Int
rankAmong ranks card = fromJust (elemIndex (head card) ranks)

-- In Pits, twos and jokers are wild, and worth more than an ace (14).
worth :: Card -> Int
worth = min 15 . (+ 3) . rankAmong "3456789TJQKA2BR"

fits :: Value -> Card -> Card -> Bool
fits rules card top = gap == 1 || (gap == 12 && rules ! "ace_wraps")
  where gap = abs (rankAmong "A23456789TJQK" card - rankAmong "A23456789TJQK" top)

-- Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
pitsCost :: Value -> Value -> Int
pitsCost view move = case kind move of
  "pass" -> 30 - length hand
  "choice" -> (if view ! "phase" == String "pick" then negate else id) (worth (move ! "card"))
  _ | null kept -> -100
    | otherwise -> move ! "top_rank" - 3 * length cards + 8 * wilds + 4 * stranded
  where
    hand = view ! "hand" :: [Card]
    cards = move ! "cards" :: [Card]
    kept = hand \\ cards
    wilds = length (filter ((== 15) . worth) cards)
    stranded = length (filter ((`elem` map head cards) . head) kept)

-- Play a card if you can. The best card is one that another of your cards can follow.
-- Take cards from tall piles first. Slap the smaller centre pile.
spitCost :: Value -> Value -> Value -> Int
spitCost rules view move = case kind move of
  "play" -> (if any (fits rules (move ! "card")) tops then -20 else -10) - height
  "shift" -> negate height
  "slap" -> ((view ! "centres") !! (move ! "centre")) ! "size"
  _ -> 0 -- wait
  where
    stocks = view ! "mine" ! "stocks" :: [Value]
    tops = mapMaybe (! "top") stocks
    height = (stocks !! (move ! "stock")) ! "size"

-- Takes the latest game_start, and returns the one to use for the next message.
respond :: Value -> Value -> IO Value
respond start message = case kind message of
  "game_start" -> message <$ say ["ready" .= True]
  "question" -> start <$ say ["question_id" .= (message ! "question_id" :: Int), "move" .= best]
  "fault" -> start <$ hPutStrLn stderr (message ! "explanation")
  _ -> pure start
  where
    cost = if start ! "game" == String "pits" then pitsCost else spitCost (start ! "rules")
    best = snd (minimum (zip (map (cost (message ! "view")) (message ! "legal")) [0 :: Int ..]))
    say pairs = Bytes.putStrLn (encode (object pairs)) >> hFlush stdout

main :: IO ()
main = Bytes.getContents >>= foldM_ respond Null . map (fromJust . decode) . Bytes.lines
